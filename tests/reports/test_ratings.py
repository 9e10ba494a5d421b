from pathlib import Path

from hex import Hex

import azasync
from tests.helpers import CONNECT4, TICTACTOE
from tests.web.serving import finished_run


class HexWithEmptyCells(Hex):
    def encode(self, state):
        return (state == [[1], [-1], [0]]).reshape(3, self.size, self.size)


def test_runs_are_drawn_on_one_scale(cli):
    finished_run(Path("idle"), CONNECT4)
    finished_run(Path("_$learnt$"), CONNECT4, azasync.load_net("bundled", "connect4"))
    status, out, _ = cli("report", "idle", "_$learnt$", "--games", 10, "--simulations", 2, "--output", "both.svg")
    first, idle, also_first, learnt = [int(line.split()[-3]) for line in out.splitlines() if " Elo " in line]
    assert status == 0 and idle == 0 and learnt > 200 + max(first, also_first) and "azasync experiment" in out
    assert "<!-- _$learnt$ -->" in Path("both.svg").read_text()


def test_runs_may_differ_in_their_encoding_but_not_in_their_rules(cli):
    for name, game in {"two": Hex(3), "three": HexWithEmptyCells(3), "other": TICTACTOE}.items():
        finished_run(Path(name), game)
    status, _, err = cli("report", "two", "other")
    assert status == 1 and "their rules differ" in err and not Path("comparison.png").exists()
    assert cli("report", "two", "three", "--games", 2, "--simulations", 1).status == 0
    assert Path("comparison.png").read_bytes().startswith(b"\x89PNG")
    assert cli("eval", "--checkpoint", "two", "--opponent", "three", "--games", 2, "--simulations", 1).status == 0


def test_a_picture_that_is_the_users_is_not_replaced_and_ours_is(cli):
    for name in "ab":
        finished_run(Path(name), TICTACTOE)
    quick = "report", "a", "b", "--games", 2, "--simulations", 1
    assert cli(*quick).status == cli(*quick).status == 0
    Path("comparison.png").write_bytes(b"mine")
    status, _, err = cli(*quick)
    assert status == 0 and "is kept as" in err
    assert [path.read_bytes() for path in Path().glob("comparison.kept*")] == [b"mine"]
