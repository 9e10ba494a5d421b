from pathlib import Path

import pytest
from hex import Hex

import azasync
from azasync.reports.history import Gain
from azasync.reports.survey import Link, fit_scale
from tests.helpers import CONNECT4, TICTACTOE
from tests.web.serving import finished_run


class HexWithEmptyCells(Hex):
    def encode(self, state):
        return (state == [[1], [-1], [0]]).reshape(3, self.size, self.size)


def pairs(gains):
    return [number for gain in gains for number in (gain.elo, gain.margin)]


def test_along_a_chain_gains_add_up():
    first, second = Gain(100, 30), Gain(-20, 40)
    assert pairs(fit_scale([Link(1, 0, first), Link(2, 1, second)])) == pytest.approx([0, 0, 100, 30, 80, 50])
    assert fit_scale([]) == [Gain()]


def test_a_more_exact_match_weighs_more():
    scale = fit_scale([Link(1, 0, Gain(100, 10)), Link(1, 0, Gain(200, 20))])
    assert pairs(scale) == pytest.approx([0, 0, 120, 80**0.5])


def test_runs_are_drawn_on_one_scale(cli):
    finished_run(Path("idle"), CONNECT4)
    finished_run(Path("_$learnt$"), CONNECT4, azasync.load_net("bundled", "connect4"))
    status, out, _ = cli("report", "idle", "_$learnt$", "--games", 10, "--simulations", 2, "--output", "both.svg")
    first, idle, also_first, learnt = [int(line.split()[-3]) for line in out.splitlines() if " Elo " in line]
    assert status == 0 and first == 0 and learnt > 200 + max(idle, also_first)
    assert "<!-- _$learnt$ -->" in Path("both.svg").read_text()


def test_runs_may_differ_in_their_encoding_but_not_in_their_rules(cli):
    for name, game in {"two": Hex(3), "three": HexWithEmptyCells(3), "other": TICTACTOE}.items():
        finished_run(Path(name), game)
    status, _, err = cli("report", "two", "other")
    assert status == 1 and "their rules differ" in err and not Path("comparison.png").exists()
    assert cli("report", "two", "three", "--games", 2, "--simulations", 1).status == 0
    assert Path("comparison.png").read_bytes().startswith(b"\x89PNG")
    assert cli("eval", "--checkpoint", "two", "--opponent", "three", "--games", 2, "--simulations", 1).status == 0
