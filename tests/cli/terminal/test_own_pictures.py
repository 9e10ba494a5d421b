"""Games that draw themselves, in the terminal."""

import re

import pytest
from hex import Hex
from kalah import Kalah

from azasync.cli.terminal.boards import draw
from tests.helpers import random_net


def drawn(position):
    return [row.plain.rstrip() for row in draw(position, 0, colour=False)]


def test_kalah_shows_its_counts_and_the_pit_that_was_emptied():
    assert drawn(Kalah().parse_position("1 3")) == [
        " north   6     5     4     3     2     1",
        "         5     5     5    [0]    4     4",
        "   1                                         0",
        "         0     5     5     5     5     4",
        "         1     2     3     4     5     6   south",
    ]


def test_hex_is_a_rhombus_whose_free_cells_say_what_to_type():
    assert drawn(Hex(3).parse_position("b1 c2 a3")) == [
        "    a   b   c",
        "  1  a1   B  c1   W",
        "    2  a2  b2   W   W",
        "      3  [B] b3  c3   W",
        "            B   B   B",
    ]


@pytest.mark.parametrize("side", ["south", "north"])
def test_a_whole_game_of_kalah_has_no_pass(cli, side):
    random_net(Kalah()).save("net.safetensors")
    flags = "--checkpoint", "net.safetensors", "--as", side, "--simulations", 2
    status, out, _ = cli("play", *flags, stdin="3\n" + "6\n5\n4\n3\n2\n1\n" * 200)
    assert status == 0 and re.search("You win|You lose|a draw", out) and "pass" not in out


def test_a_person_who_moves_again_is_told_so(cli):
    random_net(Kalah()).save("net.safetensors")
    out = cli("play", "--checkpoint", "net.safetensors", stdin="3\nundo\n").out
    assert out.count("You move again.") == 1 and "azasync plays" not in out


def test_analyse_shows_the_board_and_no_pass(cli):
    random_net(Kalah(seeds=3)).save("net.safetensors")
    out = cli("analyse", "4", "--checkpoint", "net.safetensors", "--game", "kalah:Kalah(3)", "--simulations", 50).out
    assert drawn(Kalah(3).parse_position("4"))[3] in out and "For south" in out and "pass" not in out
