"""Carries exceptions, Ctrl-C among them, across the C core.

ctypes prints and drops whatever a callback raises, and Python raises KeyboardInterrupt wherever it
happens to be. So during a call into C the signal waits until it can be caught.
"""

import contextlib
import signal
import threading
from collections.abc import Callable, Iterator
from typing import Any


class CallbackState(threading.local):
    error: BaseException | None = None
    interrupt: Callable[[], Any] | None = None
    catching = False

    def deliver(self) -> None:
        interrupt, self.interrupt = self.interrupt, None
        if interrupt:
            interrupt()


pending = CallbackState()


def guarded(
    function: Callable[..., Any], on_error: Any, interruptible: bool = False
) -> Callable[..., Any]:
    """A callback for C. Its first argument, the user pointer, is dropped.

    Only one whose failure harms no job may be interruptible: the job may be another caller's.
    """

    def callback(_: Any, *arguments: Any) -> Any:
        try:
            if interruptible:
                pending.catching = True
                pending.deliver()
            return function(*arguments)
        except BaseException as error:
            pending.error = pending.error or error
            return on_error
        finally:
            pending.catching = False

    return callback


@contextlib.contextmanager
def calling_c() -> Iterator[None]:
    """Raises on leaving what a callback raised, in place of the core's own report of it."""
    handler: Any = signal.getsignal(signal.SIGINT)
    holds = callable(handler) and threading.current_thread() is threading.main_thread()

    def hold(*arguments: Any) -> None:
        pending.interrupt = lambda: handler(*arguments)
        if pending.catching:
            pending.deliver()

    outer = pending.error, pending.catching
    pending.error, pending.catching = None, False
    if holds:
        signal.signal(signal.SIGINT, hold)
    try:
        yield
    except Exception as reported:
        pending.error = pending.error or reported
    finally:
        error = pending.error
        pending.error, pending.catching = outer
        if holds:
            signal.signal(signal.SIGINT, handler)
    pending.deliver()
    if error:
        raise error
