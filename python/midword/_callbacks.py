"""Carries exceptions, Ctrl-C among them, across the C core.

ctypes prints and drops whatever a callback raises, and Python raises KeyboardInterrupt wherever it
happens to be. So during a call into C the signal waits until it can be caught.
"""

import contextlib
import signal
import threading
from collections.abc import Callable, Iterator
from typing import Any


class Crossing(threading.local):
    error: BaseException | None = None
    interrupt: Callable[[], Any] | None = None
    catching = False

    def deliver(self) -> None:
        interrupt, self.interrupt = self.interrupt, None
        if interrupt:
            interrupt()


crossing = Crossing()


def guarded(
    function: Callable[..., Any], on_error: Any, interruptible: bool = False
) -> Callable[..., Any]:
    """A callback for C. Its first argument, the user pointer, is dropped.

    Only one whose failure harms no job may be interruptible: the job may be another caller's.
    """

    def callback(_: Any, *arguments: Any) -> Any:
        try:
            if interruptible:
                crossing.catching = True
                crossing.deliver()
            return function(*arguments)
        except BaseException as error:
            crossing.error = crossing.error or error
            return on_error
        finally:
            crossing.catching = False

    return callback


@contextlib.contextmanager
def calling_c() -> Iterator[None]:
    """Raises on leaving what a callback raised, in place of the core's own report of it."""
    handler: Any = signal.getsignal(signal.SIGINT)
    holds = callable(handler) and threading.current_thread() is threading.main_thread()

    def hold(*arguments: Any) -> None:
        crossing.interrupt = lambda: handler(*arguments)
        if crossing.catching:
            crossing.deliver()

    outer = crossing.error, crossing.catching
    crossing.error, crossing.catching = None, False
    if holds:
        signal.signal(signal.SIGINT, hold)
    try:
        yield
    except Exception as reported:
        crossing.error = crossing.error or reported
    finally:
        error = crossing.error
        crossing.error, crossing.catching = outer
        if holds:
            signal.signal(signal.SIGINT, handler)
    crossing.deliver()
    if error:
        raise error
