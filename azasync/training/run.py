"""The state of a run: its learner, replay and counters, as found in its folder or new."""

import dataclasses
from collections.abc import Sequence

from azasync.config import Config
from azasync.errors import AzasyncError
from azasync.games.game import Game
from azasync.nets.net import Net, Provenance, check_weights
from azasync.presets import Recipe
from azasync.storage import below
from azasync.training.checkpoints import Checkpoint, CheckpointStore, Manifest
from azasync.training.examples import Examples
from azasync.training.folder import RunFolder
from azasync.training.learner import Learner
from azasync.training.limits import check_memory, check_unchanged
from azasync.training.pool import fit_to_machine
from azasync.training.replay import Replay
from azasync.training.selfplay import GameRecord


class Run:
    """Continues from the folder's checkpoint if it has one. `command` is recorded in the net."""

    def __init__(self, game: Game, recipe: Recipe, folder: RunFolder, command: str) -> None:
        self.game, self.folder, self._store = game, folder, CheckpointStore(folder.checkpoints)
        checkpoint = self._store.load()
        if not checkpoint and folder.net.exists():
            raise AzasyncError(f"{folder.path} has a net, but {folder.checkpoints} has no checkpoint: use --fresh")
        past = checkpoint.manifest if checkpoint else Manifest(game=game.name, preset="", provenance=Provenance())
        if past.game != game.name:
            raise AzasyncError(f"{folder.path} is a run of {past.game}, not of {game.name}: use another --run")
        self.preset, self.config = settings_for(game, recipe, past if checkpoint else None)
        self.rounds, self.next_game = past.rounds, past.next_game
        self.seconds, self.games = past.provenance.seconds, past.provenance.games
        self.positions, self.commands = past.provenance.positions, (*past.provenance.commands, command)[-100:]

        self.learner = Learner(game, self.config)
        self.replay = Replay(self.config.replay_buffer_capacity, len(game.initial_state()), self.config.policy_top_k)
        if checkpoint:
            check_weights(Net(game, self.config.architecture, below("average", checkpoint.learner)), folder.path)
            self.learner.restore(checkpoint.learner, past.provenance.steps)
            self._store.fill(self.replay, checkpoint)

    def add(self, games: Sequence[GameRecord]) -> int:
        """Put games into replay, and return how many positions they have."""
        if not games:
            return 0
        examples = Examples.join([game.examples for game in games])
        self.replay.add(examples)
        self.games += len(games)
        self.positions += examples.size
        return examples.size

    def publish(self) -> Net:
        """The net as it now is."""
        return Net(self.game, self.config.architecture, self.learner.publish(), self._provenance())

    def save(self, open_games: Sequence[GameRecord] = ()) -> None:
        """Write a checkpoint and the net. `open_games` are finished, but not yet in replay."""
        examples = Examples.join([game.examples for game in open_games]) if open_games else None
        provenance = self._provenance(len(open_games), examples.size if examples else 0)
        manifest = Manifest(
            game=self.game.name, preset=self.preset, provenance=provenance, rounds=self.rounds, next_game=self.next_game
        )
        self._store.save(Checkpoint(manifest, self.learner.state(), examples), self.replay)
        self.folder.store(self.publish())

    def _provenance(self, more_games: int = 0, more_positions: int = 0) -> Provenance:
        return Provenance(
            seconds=self.seconds,
            games=self.games + more_games,
            positions=self.positions + more_positions,
            steps=self.learner.steps,
            commands=self.commands,
            config=self.config.model_dump(),
        )


def settings_for(game: Game, recipe: Recipe, past: Manifest | None = None) -> tuple[str, Config]:
    """The preset and the config. A run keeps its own, unless the user changes them or names another preset."""
    if past and recipe.is_default:
        recipe = dataclasses.replace(recipe, preset=past.preset)
    kept = past.provenance.config if past and recipe.preset == past.preset else None
    config = fit_to_machine(game, recipe.resolve(kept))
    if past:
        check_unchanged(Config(**past.provenance.config), config)
    check_memory(game, config)
    return recipe.preset, config
