"""The state of a run: its learner, replay and counters, as found in its folder or new."""

import dataclasses
import logging
from collections.abc import Sequence

import numpy as np
import safetensors.numpy

from azasync.config import Config
from azasync.errors import AzasyncError
from azasync.games.game import Game
from azasync.games.registry import StoredGame
from azasync.nets.net import Net, Provenance, check_weights, read_net
from azasync.presets import Recipe
from azasync.ranks.group import Ranks
from azasync.ranks.lockstep import Lockstep
from azasync.resident.backend import ResidentBackend
from azasync.runs.lineage import Parent
from azasync.runs.machine.limits import check_unchanged
from azasync.runs.settings import chosen_keys, lasting_changes, settings_for, stored_config
from azasync.runs.store.checkpoints import Checkpoint, CheckpointStore, Manifest, ReadPosition
from azasync.runs.store.folder import RunFolder
from azasync.selfplay.examples import GameRecord, examples_of
from azasync.selfplay.plans import NUMBERS_PER_RANK
from azasync.support.signals import uninterrupted
from azasync.support.storage import below, peek_header
from azasync.support.text import counted, duration, printable
from azasync.training.backend import Backend
from azasync.training.learner import Learner
from azasync.training.replay import Replay

log = logging.getLogger(__name__)

COMMANDS_KEPT = 100


class Run:
    """A run in memory. It continues from the folder's checkpoint, if there is one.

    A new run starts from the weights of `parent`, or else from random ones. `command` is recorded in the net.
    Raises `AzasyncError` if the folder holds something that cannot be continued.
    """

    config: Config
    learner: Learner
    past: Provenance  # Its record before this call, and all that it owes to others.
    # The counters, over all calls and all ranks.
    games: int
    positions: int
    _synced: tuple[int, int]  # Those two, as the ranks last agreed on them.

    def __init__(
        self,
        game: Game,
        recipe: Recipe,
        folder: RunFolder,
        command: str,
        lockstep: Lockstep,
        parent: Parent | None = None,
        pretrains: bool = False,
    ) -> None:
        self.game = game
        self.folder = folder
        self.lockstep = lockstep
        self.ranks = ranks = lockstep.ranks
        self.games_counted = 0  # This rank's, in this call.
        #: What a new run starts from, in words.
        self.origin = parent.net.provenance.labelled(parent.name) if parent else "random weights"
        self._pretrains = pretrains
        self._store = CheckpointStore(folder.claim_checkpoints())
        own = self._load_checkpoint(parent)
        self.best = own.best if own and pretrains else {}  # See `EarlyStopping`.

        # Rank 0's learner, counters and settings are everyone's. Only replay and game numbers are each rank's own.
        if ranks.rank > 0:
            self._start_from(self._receive_from_rank_0(), recipe, command)
        else:
            self._start_from(own, recipe, command)
            if parent and not own:
                self._inherit(parent)
        self.learner.inherited_steps = self.past.inherited_steps
        self.next_game = own.manifest.next_game if own else _first_game(ranks, parent)
        self._replay_room = 0
        if ranks.rank == 0 and ranks.size > 1:
            self._send_to_other_ranks()
        self._open_replay(own)

    def _load_checkpoint(self, parent: Parent | None) -> Checkpoint | None:
        """This rank's newest checkpoint, or None for a new run."""
        folder, checkpoint = self.folder, self._store.load()
        if checkpoint:
            self._check_may_continue(checkpoint.manifest, parent)
        elif folder.net.exists():
            remedy = "give the checkpoint_dir that it was trained with, or use --fresh"
            raise AzasyncError(f"{folder.path} has a net, but {folder.checkpoints} has no checkpoint: {remedy}")
        return checkpoint

    def _open_replay(self, checkpoint: Checkpoint | None) -> None:
        """Make the replay buffer, and fill it with what this rank has stored."""
        config = _with_small_replay(self.config) if self._pretrains else self.config
        positions = (self.positions + self.past.inherited_positions) // self.ranks.size
        self.replay = Replay(self.game, config, self.ranks.rank, positions)
        if not checkpoint:
            return
        manifest = checkpoint.manifest
        self._check_game(manifest)
        stored = stored_config(self.game, manifest)
        check_unchanged(stored, self.config)
        last_capacity = stored.pretrain_window if manifest.is_pretraining else stored.replay_buffer_capacity
        self._replay_room = max(manifest.replay_room, last_capacity)
        self._store.fill(self.replay.ring, checkpoint)
        if self._is_net_file_of(checkpoint):
            self.folder.mark_net_as_own()

    def introduce(self) -> None:
        """Say where the run starts from, and which settings this call changes for good."""
        if self.games:
            past = f"{duration(self.seconds)} and {counted(self.games, 'game')}"
            log.info("Continuing %s after %s", self.folder.path, past)
        else:
            log.info("Starting from %s in %s", printable(self.origin), self.folder.path)
        if self.changes:
            changes = ", ".join(f"{key} from {old} to {new}" for key, (old, new) in self.changes.items())
            log.warning("this call changes %s. The run keeps that in later calls, until you set it back", changes)

    def count(self, games: Sequence[GameRecord]) -> None:
        """Add this rank's new games to the counters."""
        self.games += len(games)
        self.games_counted += len(games)
        self.positions += sum(game.examples.size for game in games)

    async def sync_counters(self) -> None:
        """Add what the other ranks have counted since the last call."""
        games, positions = self._synced
        new_games, new_positions = await self.ranks.total(self.games - games, self.positions - positions)
        self.games = games + int(new_games)
        self.positions = positions + int(new_positions)
        self._synced = self.games, self.positions

    def widen_if_due(self) -> None:
        """Double the net's first layer, once the run has played enough positions to fill it."""
        config = self.config
        has_enough = 0 < config.positions_per_unit * config.hidden_units <= self.positions
        if config.kind.can_widen and has_enough and 2 * config.hidden_units <= config.max_hidden_units:
            self.config = config.model_copy(update={"hidden_units": 2 * config.hidden_units})
            self.learner.widen(self.config)
            log.info("The net now has %d hidden units", self.config.hidden_units)

    def publish(self) -> Net:
        """The net as it now is, with the record of its training."""
        return dataclasses.replace(self.learner.published_net(), provenance=self._manifest().provenance.to_share())

    @uninterrupted()
    def save(self, open_games: Sequence[GameRecord] = ()) -> None:
        """Write a checkpoint and the net. `open_games` are finished, but not yet in replay."""
        examples = examples_of(open_games) if open_games else None
        manifest = self._manifest(len(open_games), sum(game.examples.size for game in open_games))
        self._store.save(Checkpoint(manifest, self.learner.state(), examples, self.best), self.replay.ring)
        if self.ranks.rank == 0:
            self.folder.store(self.publish())

    def _start_from(self, checkpoint: Checkpoint | None, recipe: Recipe, command: str) -> None:
        manifest = checkpoint.manifest if checkpoint else None
        if manifest:
            self._check_game(manifest)
        self.preset, self.config = settings_for(self.game, recipe, manifest)
        self.game = self.config.variant_of(self.game)
        #: The settings that this call changes for good, each with its old and its new value.
        self.changes = lasting_changes(stored_config(self.game, manifest), self.config) if manifest else {}
        keeps_preset = manifest and manifest.preset == self.preset
        earlier = chosen_keys(manifest, stored_config(self.game, manifest)) if manifest and keeps_preset else []
        self._chosen = sorted({*earlier, *recipe.changes})
        past = manifest.provenance if manifest else Provenance()
        self.past = past
        self._parent_digest = manifest.parent if manifest else ""
        self.bookmark = manifest.bookmark if manifest else ReadPosition()
        self.rounds = manifest.rounds if manifest else 0
        self.seconds = past.seconds
        self.games = past.games
        self.positions = past.positions
        self._synced = self.games, self.positions
        self.commands = (*past.commands, command)[-COMMANDS_KEPT:]
        is_resident = self.config.self_play == "resident"
        self.learner = Learner(
            self.game, self.config, self.lockstep.average, ResidentBackend if is_resident else Backend
        )
        if checkpoint:
            weights = below("average", checkpoint.learner)
            check_weights(Net(self.game, self.config.architecture, weights), self.folder.checkpoints)
            self.learner.restore(checkpoint.learner, past.steps)
        if manifest and not self._pretrains:
            self.learner.taught_steps = past.steps if manifest.is_pretraining else manifest.taught_steps

    def _inherit(self, parent: Parent) -> None:
        self.learner.start_from(parent.net.weights)
        self.past = parent.succeeded_by(self.past)
        self._parent_digest = parent.net.digest

    def _is_net_file_of(self, checkpoint: Checkpoint) -> bool:
        """Whether the folder's net is the one that was saved with `checkpoint`, and so can be made again."""
        try:
            found = read_net(self.folder.net, self.game)
        except (AzasyncError, OSError):
            return False
        stored = checkpoint.manifest.provenance
        weights = below("average", checkpoint.learner)
        return (
            (found.provenance.seconds, found.provenance.steps) == (stored.seconds, stored.steps)
            and not (peek_header(self.folder.net) or {}).get("is_tuned")
            and all(np.array_equal(array, weights.get(name, ())) for name, array in found.weights.items())
        )

    def _send_to_other_ranks(self) -> None:
        self.ranks.share(self._manifest().model_dump_json().encode())
        self.ranks.share(safetensors.numpy.save(self.learner.state()))

    def _receive_from_rank_0(self) -> Checkpoint:
        manifest = Manifest.model_validate_json(self.ranks.share(b""))
        return Checkpoint(manifest, safetensors.numpy.load(self.ranks.share(b"")), None)

    def _check_may_continue(self, manifest: Manifest, parent: Parent | None) -> None:
        path = self.folder.path
        if parent and manifest.parent != parent.net.digest:
            remedy = "leave out --from to continue it, or use --fresh or another --run"
            raise AzasyncError(f"{path} holds a run that did not start from {parent.name}: {remedy}")
        if self._pretrains and not manifest.is_pretraining:  # Its replay would be lost, and its net no longer zero.
            raise AzasyncError(
                f"{path} has learnt by self-play: to teach its net, give --from {path} and another --run"
            )

    def _check_game(self, manifest: Manifest) -> None:
        if mismatch := manifest.mismatch(self.game):
            raise AzasyncError(f"{self.folder.path} is a run of {mismatch}: change --run")

    def _manifest(self, more_games: int = 0, more_positions: int = 0) -> Manifest:
        provenance = Provenance(
            seconds=self.seconds,
            games=self.games + more_games,
            positions=self.positions + more_positions,
            steps=self.learner.steps,
            commands=self.commands,
            config=self.config.model_dump(),
            ancestors=self.past.ancestors,
            inherited_positions=self.past.inherited_positions,
            inherited_games=self.past.inherited_games,
            inherited_steps=self.past.inherited_steps,
            outside_sources=self.past.outside_sources,
            has_engines_values=self.past.has_engines_values and self._pretrains,
        )
        return Manifest(
            **StoredGame.of(self.game).model_dump(),
            preset=self.preset,
            chosen=self._chosen,
            provenance=provenance,
            rounds=self.rounds,
            next_game=self.next_game,
            parent=self._parent_digest,
            is_pretraining=self._pretrains,
            taught_steps=self.learner.taught_steps,
            bookmark=self.bookmark,
            replay_room=self._replay_room,
        )


def _first_game(ranks: Ranks, parent: Parent | None) -> int:
    """A game's number sets its simulations and its kind of start, so the numbers go on from a parent's."""
    return ranks.rank * NUMBERS_PER_RANK + (parent.net.provenance.all_games // ranks.size if parent else 0)


def _with_small_replay(config: Config) -> Config:
    """Recorded games do not go stale, so pretraining draws from all of its replay, which only has to mix them."""
    return config.model_copy(update={"replay_buffer_capacity": config.pretrain_window, "window_share": 1.0})
