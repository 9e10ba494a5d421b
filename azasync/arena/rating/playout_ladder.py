"""How many playouts a net can stand up to, from short matches against `mcts` at budgets that follow the results."""

from collections.abc import Callable
from functools import partial

from azasync.arena.match import Match, MatchGame
from azasync.arena.players.mcts import MctsPlayer
from azasync.arena.rating.ladder import GAMES_PER_RUNG, Rungs

BUDGETS = (10, 30, 100, 300, 1_000, 3_000, 10_000, 30_000, 100_000, 300_000)
USUAL_TOP = 10_000


class PlayoutLadder(Rungs):
    """Goes up one budget when the net is ahead at the present one, and otherwise down. `--nodes` is the top."""

    def __init__(self, match: Match, opponent: MctsPlayer) -> None:
        super().__init__(match)
        self._game = opponent.game
        top = int(opponent.given_playouts or USUAL_TOP)
        self.budgets = [*(budget for budget in BUDGETS if budget < top), top]

    @property
    def highest_beaten(self) -> int | None:
        """The largest budget against which the net has more than half of the points."""
        return max((budget for budget, score in self.results.items() if score.score > 0.5), default=None)

    async def play(self, on_game: Callable[[Match, MatchGame], None]) -> None:
        """Play until the top is beaten or the games run out. Raises what `Match.play` does."""
        step = 0
        for played in range(0, self.match.games, GAMES_PER_RUNG):
            budget = self.budgets[step]
            rung = self.new_rung(budget, MctsPlayer(self._game, budget), played)
            await rung.play(partial(on_game, rung))
            step = step + 1 if self.results[budget].score > 0.5 else max(step - 1, 0)
            if step == len(self.budgets):
                return
