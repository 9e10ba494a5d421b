"""Running a coroutine away from the server's event loop."""

import asyncio
from collections.abc import Coroutine
from concurrent.futures import ThreadPoolExecutor
from typing import Any


async def in_thread(work: Coroutine[Any, Any, None]) -> None:
    """Run `work` on a new event loop in a new thread. Cancelling this cancels the work, and waits for its end."""
    runner = asyncio.Runner(loop_factory=asyncio.new_event_loop)
    loop = runner.get_loop()
    task = loop.create_task(work)
    thread = ThreadPoolExecutor(1)
    try:
        await asyncio.shield(asyncio.wrap_future(thread.submit(loop.run_until_complete, asyncio.wait([task]))))
        task.result()
    finally:
        loop.call_soon_threadsafe(task.cancel)
        closed = thread.submit(runner.close)  # It has its turn when the work has ended.
        thread.shutdown(wait=False)
        await asyncio.shield(asyncio.wrap_future(closed))
