"""A match during training. It only measures: nothing of it reaches the learner."""

import asyncio
import logging
from contextlib import suppress

from azasync.arena.players.mcts import MCTS
from azasync.arena.players.programs import STOCKFISH
from azasync.arena.players.strength import Strength
from azasync.arena.setup import set_up_match
from azasync.arena.solo import MeanScore
from azasync.config import Config
from azasync.errors import EngineError
from azasync.games.profiles import profile_of
from azasync.nets.net import Net

log = logging.getLogger(__name__)


async def evaluate_progress(net: Net, config: Config) -> dict[str, float]:
    """Play the game's usual opponent, and return the figures of the games that end within `eval_seconds`.

    If no game ends or the engine fails, there is a warning and no figure.
    """
    strengths = {STOCKFISH: Strength(elo=config.eval_stockfish_elo), MCTS: Strength(nodes=config.num_simulations)}
    try:
        match = set_up_match(
            net,
            games=config.eval_games,
            simulations=config.num_simulations,
            strength=None if net.game.traits.is_solo else strengths.get(profile_of(net.game).opponent),
            seed=config.seed,
            device=config.device,
        )
        with suppress(TimeoutError):
            async with asyncio.timeout(config.eval_seconds):
                await match.play()
    except EngineError as error:
        log.warning("evaluation is skipped: %s", error)
        return {}
    score = match.score
    if not score.games:
        log.warning("no game of the evaluation ended within eval_seconds (%g)", config.eval_seconds)
        return {}
    if net.game.traits.is_solo:
        log.info("Evaluation: %s", MeanScore.of(match))
        return {"mean_score": MeanScore.of(match).mean}
    log.info("Against %s: %s", match.second.name, score)
    return {"wins": score.wins, "draws": score.draws, "losses": score.losses, "score": score.score}
