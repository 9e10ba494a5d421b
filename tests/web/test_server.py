"""The server, spoken to without a browser."""

import asyncio
import sys
import threading
from contextlib import asynccontextmanager

import aiohttp
import pytest

from azasync.web.address import listen
from azasync.web.source import Source
from tests.helpers import CONNECT4
from tests.web.serving import finished_run, serving

PLAY = {"net": "newest", "level": "beginner", "human": 0, "opening": {}}


@pytest.fixture
def folder(tmp_path):
    return finished_run(tmp_path / "run", CONNECT4)


@pytest.fixture
def address(folder):
    with serving(CONNECT4, folder) as address:
        yield address


@asynccontextmanager
async def connected(address, **headers):
    async with aiohttp.ClientSession() as session, session.ws_connect(f"{address}socket", headers=headers) as socket:
        yield socket


async def ask(socket, channel, request, number=1):
    """All the answers to one request."""
    await socket.send_json({"channel": channel, "id": number, "request": request})
    answers = []
    while not answers or "data" in answers[-1]:
        answer = await socket.receive_json()
        if (answer["channel"], answer["id"]) == (channel, number):
            answers.append(answer)
    return answers


def test_it_listens_on_the_loopback_address_and_takes_another_port_if_the_usual_one_is_in_use(monkeypatch):
    with listen(0) as first:
        monkeypatch.setattr("azasync.web.address.USUAL_PORT", first.getsockname()[1])
        with listen(None) as second:
            assert first.getsockname()[0] == second.getsockname()[0] == "127.0.0.1"
            assert first.getsockname() != second.getsockname()


async def test_a_foreign_host_or_origin_is_refused_for_files_and_for_the_websocket(address):
    foreign = [
        {"Host": "other.example"},
        {"Host": "localhost.other.example"},
        {"Host": "other.example", "Origin": "http://other.example"},
        {"Origin": "http://other.example"},
        {"Origin": "http://127.0.0.1:1"},
        {"Origin": "null"},
    ]
    own = [{}, {"Origin": address.rstrip("/")}, {"Host": "localhost:9000", "Origin": "http://localhost:9000"}]
    async with aiohttp.ClientSession() as session:
        for headers in foreign + own:
            for path in ("", "static/main.js", "chart.js", "pieces/wN.svg"):
                async with session.get(address + path, headers=headers) as response:
                    assert response.status == (200 if headers in own else 403), (path, headers)
    for headers in foreign:
        with pytest.raises(aiohttp.WSServerHandshakeError, match="403"):
            async with connected(address, **headers):
                pass
    for headers in own:
        async with connected(address, **headers) as socket:
            assert (await ask(socket, "run", {}))[0]["data"]["game"]["name"] == "connect4"


async def test_a_bad_request_gets_one_message_and_the_tab_goes_on(address):
    bad = [
        ("position", {"start": "48"}, "not a legal move"),
        ("position", {"start": "1" * 20_000}, "at most"),
        ("position", {"actions": [99]}, "legal actions"),
        ("search", {"setup": {"line": {}, "net": "none"}, "simulations": 10**9}, "simulations"),
        ("search", {"setup": {"line": {}, "net": "none", "c_puct": 0}}, "c_puct"),
        ("play", {**PLAY, "net": "nets/00000001.safetensors"}, "no such net"),
        ("play", {**PLAY, "level": "hard"}, "unknown level"),
        ("pgn", {}, "PGN is for chess"),
    ]
    async with connected(address) as socket:
        for channel, request, message in bad:
            assert message in (await ask(socket, channel, request))[-1]["error"]
        assert (await ask(socket, "play", PLAY))[-1]["done"]


async def test_damaged_files_are_named_or_left_out_and_nothing_is_written(address, folder):
    folder.snapshots()[0].write_bytes(b"damaged")
    with folder.log.open("a") as log, folder.games.open("a") as games:
        log.write('[]\n{"event": "round", "seconds": 61, "policy_loss": NaN, "draws": "x"}\n{"event": "rou')
        games.write('{"number": 1, "seconds": 61, "result": 0, "actions": [77]}\n{"numb')
    files = {path: path.stat().st_mtime_ns for path in folder.path.rglob("*")}
    async with connected(address) as socket:
        assert (await ask(socket, "run", {}))[0]["data"]["curves"]["policy_loss"] == [[1, 2], [60, 2]]
        games = (await ask(socket, "games", {"count": 4}))[0]["data"]["games"]
        assert [game["seconds"] for game in games] == [60] * 4
        assert "00000001.safetensors is damaged" in (await ask(socket, "play", {**PLAY, "net": "00000001"}))[0]["error"]
        summaries = [answer["data"] for answer in (await ask(socket, "learnt", {}))[:-1]]
        assert [summary["name"] for summary in summaries if "problem" in summary] == ["00000001"]
    assert files == {path: path.stat().st_mtime_ns for path in folder.path.rglob("*")}


async def test_a_search_that_never_ends_holds_up_nothing_and_stops_when_its_tab_closes(address, monkeypatch):
    started, release, stopped = threading.Event(), threading.Event(), threading.Event()

    class Endless:
        async def evaluate(self, _batch):
            started.set()
            release.wait(60)  # As a large net holds its thread.
            try:
                await asyncio.Event().wait()
            finally:
                stopped.set()

    monkeypatch.setattr(Source, "evaluator", lambda *_: Endless())
    async with connected(address) as other:
        async with connected(address) as socket:
            request = {"setup": {"line": {}, "net": "none"}, "simulations": 20_000}
            await socket.send_json({"channel": "search", "id": 1, "request": request})
            assert await asyncio.to_thread(started.wait, 60)
            for each in (socket, other):
                assert (await asyncio.wait_for(ask(each, "run", {}), 30))[-1]["done"]
            release.set()
            assert not stopped.is_set()
        assert await asyncio.to_thread(stopped.wait, 30)


async def test_the_drawn_tree_fits_its_room_and_holds_the_last_path(address):
    def tips(node):
        return sum(map(tips, node["children"])) or 1

    request = {"setup": {"line": {}, "net": "none"}, "simulations": 500, "room": {"rows": 12, "plies": 2}}
    async with connected(address) as socket:
        search = (await ask(socket, "search", request))[-2]["data"]["search"]
    node = search["tree"]
    assert tips(node) == 10 and len(search["last"]["path"]) > 2
    for move in search["last"]["path"]:
        (node,) = [child for child in node["children"] if child["action"] == move["action"]]


@pytest.mark.skipif(sys.platform == "darwin", reason="a Mac has only one loopback address")
def test_another_address_can_be_listened_on():
    with listen(0, "127.0.0.2") as other:
        assert other.getsockname()[0] == "127.0.0.2"


async def test_a_tab_can_show_only_what_is_listed(address, tmp_path):
    finished_run(tmp_path / "private", CONNECT4)
    async with aiohttp.ClientSession() as session, session.ws_connect(f"{address}socket?show=private") as socket:
        assert "not there" in (await socket.receive_json())["refusal"]
