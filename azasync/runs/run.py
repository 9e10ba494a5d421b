"""The state of a run: its learner, replay and counters, as found in its folder or new."""

import dataclasses
from collections.abc import Sequence

import safetensors.numpy

from azasync.config import Config
from azasync.errors import AzasyncError
from azasync.games.game import Game
from azasync.nets.net import Net, Provenance, check_weights
from azasync.presets import Recipe
from azasync.runs.checkpoints import Checkpoint, CheckpointStore, Manifest
from azasync.runs.folder import RunFolder
from azasync.runs.limits import check_memory, check_unchanged
from azasync.selfplay.examples import Examples
from azasync.selfplay.game import GameRecord
from azasync.selfplay.workers.pool import fit_to_machine
from azasync.support.storage import below
from azasync.training.learner import Learner
from azasync.training.ranks import Ranks
from azasync.training.replay import Replay

NUMBERS_PER_RANK = 2**40  # Of games.
COMMANDS_KEPT = 100


class Run:
    """Continues from the folder's checkpoint if it has one. `command` is recorded in the net."""

    def __init__(self, game: Game, recipe: Recipe, folder: RunFolder, command: str, ranks: Ranks) -> None:
        self.game, self.folder, self.ranks, self._store = game, folder, ranks, CheckpointStore(folder.checkpoints)
        own = self._store.load()
        if not own and folder.net.exists():
            raise AzasyncError(f"{folder.path} has a net, but {folder.checkpoints} has no checkpoint: use --fresh")
        self.next_game = own.manifest.next_game if own else ranks.rank * NUMBERS_PER_RANK
        if ranks.rank == 0:
            self._start_from(own, recipe, command)
            if ranks.size > 1:
                self._lead()
        else:
            self._start_from(self._follow(), recipe, command)
        self.replay = Replay(self.config.replay_buffer_capacity, len(game.initial_state()), self.config.policy_top_k)
        if own:
            self._check_game(own.manifest)
            check_unchanged(Config(**own.manifest.provenance.config), self.config)
            self._store.fill(self.replay, own)

    def add(self, games: Sequence[GameRecord]) -> None:
        """Put games into replay."""
        if games:
            self.replay.add(Examples.join([game.examples for game in games]))
            self.games += len(games)
            self.positions += sum(game.examples.size for game in games)

    def publish(self) -> Net:
        """The net as it now is."""
        return Net(self.game, self.config.architecture, self.learner.publish(), self._manifest().provenance)

    def save(self, open_games: Sequence[GameRecord] = ()) -> None:
        """Write a checkpoint and the net. `open_games` are finished, but not yet in replay."""
        examples = Examples.join([game.examples for game in open_games]) if open_games else None
        manifest = self._manifest(len(open_games), examples.size if examples else 0)
        self._store.save(Checkpoint(manifest, self.learner.state(), examples), self.replay)
        if self.ranks.rank == 0:
            self.folder.store(self.publish())

    def _start_from(self, checkpoint: Checkpoint | None, recipe: Recipe, command: str) -> None:
        manifest = checkpoint.manifest if checkpoint else None
        if manifest:
            self._check_game(manifest)
        self.preset, self.config = settings_for(self.game, recipe, manifest)
        past, self.rounds = (manifest.provenance, manifest.rounds) if manifest else (Provenance(), 0)
        self.seconds, self.games, self.positions = past.seconds, past.games, past.positions
        self.commands = (*past.commands, command)[-COMMANDS_KEPT:]
        self.learner = Learner(self.game, self.config)
        if checkpoint:
            weights = below("average", checkpoint.learner)
            check_weights(Net(self.game, self.config.architecture, weights), self.folder.checkpoints)
            self.learner.restore(checkpoint.learner, past.steps)

    def _lead(self) -> None:
        """Rank 0's learner, counters and settings are everyone's. Only replay is each rank's own."""
        self.ranks.share(self._manifest().model_dump_json().encode())
        self.ranks.share(safetensors.numpy.save(self.learner.state()))

    def _follow(self) -> Checkpoint:
        manifest = Manifest.model_validate_json(self.ranks.share(b""))
        return Checkpoint(manifest, safetensors.numpy.load(self.ranks.share(b"")), None)

    def _check_game(self, manifest: Manifest) -> None:
        if manifest.game != self.game.name:
            raise AzasyncError(f"{self.folder.path} is a run of {manifest.game}, not {self.game.name}: change --run")

    def _manifest(self, more_games: int = 0, more_positions: int = 0) -> Manifest:
        provenance = Provenance(
            seconds=self.seconds,
            games=self.games + more_games,
            positions=self.positions + more_positions,
            steps=self.learner.steps,
            commands=self.commands,
            config=self.config.model_dump(),
        )
        return Manifest(
            game=self.game.name, preset=self.preset, provenance=provenance, rounds=self.rounds, next_game=self.next_game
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
