"""What differs on macOS and its GPU, simulated."""

import asyncio
import socket

from azasync.inference.link import Link


async def test_a_batch_crosses_a_link_in_a_few_turns_though_sockets_start_with_8_kb():
    ends = socket.socketpair()
    for end in ends:
        end.setsockopt(socket.SOL_SOCKET, socket.SO_SNDBUF, 8 << 10)
    near, far = [await Link.over(end) for end in ends]
    near.send(message := bytes(300_000))
    arrival, turns = asyncio.create_task(far.receive()), 0
    while not arrival.done():
        turns += 1
        await asyncio.sleep(0)
    near.close()
    far.close()
    assert arrival.result() == message and turns < 10
