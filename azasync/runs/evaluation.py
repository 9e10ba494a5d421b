"""A match during training. It only measures: nothing of it reaches the learner."""

import asyncio
import logging
from contextlib import suppress

from azasync.arena.match import Match
from azasync.arena.openings import random_openings
from azasync.arena.opponents import Strength, make_opponent, usual_opponent
from azasync.arena.players import NetPlayer
from azasync.config import Config
from azasync.errors import EngineError
from azasync.nets.net import Net

log = logging.getLogger(__name__)


async def evaluate_progress(net: Net, config: Config) -> dict[str, float]:
    """Figures from the games against the usual opponent that end within `eval_seconds`."""
    name = usual_opponent(net.game)
    strength = Strength(elo=config.eval_stockfish_elo if name == "stockfish" else None)
    try:
        opponent = make_opponent(name, net.game, strength, None, config.device)
        openings = random_openings(net.game, (config.eval_games + 1) // 2, config.seed)
        player = NetPlayer(net, config.num_simulations, device=config.device)
        match = Match(player, opponent, openings, config.eval_games, config.seed)
        with suppress(TimeoutError):
            await asyncio.wait_for(match.play(), config.eval_seconds)
    except EngineError as error:
        log.warning("evaluation is skipped: %s", error)
        return {}
    score = match.score
    if not score.games:
        log.warning("no game of the evaluation ended within eval_seconds (%g)", config.eval_seconds)
        return {}
    log.info("Against %s: %s", opponent.name, score)
    return {"wins": score.wins, "draws": score.draws, "losses": score.losses, "score": score.score}
