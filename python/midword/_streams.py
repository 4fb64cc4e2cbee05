"""Text as it comes, for `for` and for `async for`."""

import asyncio
import contextlib
import threading
from collections.abc import AsyncIterator, Callable, Generator
from typing import Any

from ._session import Job

Start = Callable[[contextlib.ExitStack, Any], Job]
DONE = object()


def chunks(start: Start, prompts: list[Any], many: bool) -> Generator[Any, None, None]:
    with contextlib.ExitStack() as stack:
        live = {index: start(stack, each) for index, each in enumerate(prompts)}
        yield None  # all have started
        while live:
            for index, job in list(live.items()):
                if not job.chunks and not job.advance() and not job.chunks:
                    del live[index]
                while job.chunks:
                    data = job.chunks.popleft()
                    raw = isinstance(prompts[index], bytes)
                    if chunk := data if raw else data.decode(errors="replace"):
                        yield (index, chunk) if many else chunk


def open_stream(start: Start, prompts: list[Any], many: bool) -> Generator[Any, None, None]:
    """What is wrong with a request is raised here, and not when the stream is read."""
    stream = chunks(start, prompts, many)
    next(stream)
    return stream


async def in_thread(stream: Generator[Any, None, None]) -> AsyncIterator[Any]:
    lock = threading.Lock()  # after a cancellation, the last read may still be running

    def locked(work: Callable[[], Any]) -> Any:
        with lock:
            return work()

    try:
        while (chunk := await asyncio.to_thread(locked, lambda: next(stream, DONE))) is not DONE:
            yield chunk
    finally:
        await asyncio.to_thread(locked, stream.close)
