"""What the commands assume about each built-in game. Packages that name no game ask here."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field

from azasync.games.baselines import Baseline
from azasync.games.game import Game

DEFAULT_GAME = "chess"


@dataclass(frozen=True)
class Profile:
    """The usual choices for one game. The defaults serve a user's own."""

    opponent: str = "mcts"  # What its nets are measured against.
    #: Its own conventional players, by the names that `eval --opponent` takes.
    baselines: Mapping[str, Baseline] = field(default_factory=dict)
    has_uci_engines: bool = False  # Whether outside engines play it, through the Universal Chess Interface.
    opening_plies: int = 4  # The fewest random moves that a match's games start with.
    #: A fast net's simulations a move in matches and analysis. With None, as many as it trained with.
    fast_net_simulations: int | None = None
    #: With fewer positions of self-play than this, a net plays little better than at random.
    barely_trained: int = 30_000
    gpu_preset: str = "classic"


_SOLVER = Baseline("the perfect solver", "azasync.games.tictactoe.solver:perfect_move", is_perfect=True)
_CHESS_MINIMAX = Baseline("alpha-beta", "azasync.games.chess.alpha_beta:alpha_beta_move", usual_depth=3, max_depth=6)
_CONNECT4_MINIMAX = Baseline(
    "alpha-beta", "azasync.games.connect4.alpha_beta:alpha_beta_move", usual_depth=8, max_depth=14
)

_PROFILES = {
    "chess": Profile(
        opponent="stockfish",
        baselines={"minimax": _CHESS_MINIMAX},
        has_uci_engines=True,
        opening_plies=2,
        fast_net_simulations=10_000,
        barely_trained=200_000,
        gpu_preset="chess-gpu",
    ),
    "connect4": Profile(opponent="minimax", baselines={"minimax": _CONNECT4_MINIMAX}, opening_plies=2),
    "tictactoe": Profile(
        opponent="solver",
        baselines={"solver": _SOLVER, "perfect_solver": _SOLVER},
        opening_plies=0,  # One careless move loses. The solver varies its own moves.
        barely_trained=10_000,
    ),
}


def profile_of(game: Game) -> Profile:
    """The usual choices for `game`."""
    return _PROFILES.get(game.name, Profile())


def games_where(condition: Callable[[Profile], bool]) -> list[str]:
    """The names of the built-in games whose profiles meet `condition`."""
    return [name for name, profile in _PROFILES.items() if condition(profile)]
