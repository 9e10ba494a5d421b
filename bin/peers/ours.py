"""azasync's self-play, with all that it does besides searching."""

from dataclasses import dataclass

from azasync import Net, load_net
from azasync.batch import Batch
from azasync.machine import run
from azasync.nets.modules import new_module, weights_of
from azasync.presets import Recipe
from azasync.training.bench import simulations_per_second
from azasync.training.run import settings_for
from peers.common import CHESS, NO_NET, RESNET, SECONDS, SIMULATIONS, WITH_RESNET

NETS = NO_NET, WITH_RESNET, "The bundled sparse net"


@dataclass(frozen=True)
class NoNet(Net):
    """Leaves every logit and value at zero."""

    def evaluator(self, device: str = "cpu") -> "NoNet":
        return self

    async def evaluate(self, batch: Batch) -> None:
        pass


def speed(net: str, games: int) -> float:
    player = Net(CHESS, RESNET, weights_of(new_module(CHESS, RESNET))) if net == WITH_RESNET else load_net("bundled")
    if net == NO_NET:
        player = NoNet(CHESS, player.architecture, player.weights)
    changes = {"num_simulations": SIMULATIONS, "concurrent_games": games, "num_workers": 1, "device": "cpu"}
    _, config = settings_for(CHESS, Recipe.read("chess", None, changes))
    # A central net is the one that is used as it is given: a shard would build its own from the weights.
    inference = "central" if net == NO_NET else "shards"
    config = config.model_copy(update={**player.architecture.model_dump(), "inference": inference})
    return run(simulations_per_second(player, config, SECONDS))
