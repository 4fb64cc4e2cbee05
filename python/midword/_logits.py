"""One row to one token, for people who keep their own loop."""

import ctypes
import sys
import threading
from collections.abc import Iterator
from typing import Any

import numpy as np

from ._library import Draw, call, library, sized, token_array
from ._rows import Rows, fresh_seed, is_tensor
from ._settings import Settings, as_list, given


class Sampler:
    def __init__(self, width: int) -> None:
        self.width, self.handle = width, ctypes.c_void_p()
        call(library.mw_sampler_new, width, ctypes.byref(self.handle))

    def __del__(self, free: Any = library.mw_sampler_free) -> None:
        free(self.handle)


kept = threading.local()


def draws(rows: Rows, input_ids: Any, noise: Any) -> Iterator[Any]:
    noises = None if noise is None else Rows(noise, "noise")
    if noises is not None and noises.shape != rows.shape:
        raise ValueError(f"noise must have shape {list(rows.shape)}, got {list(noises.shape)}")
    histories = [input_ids] if len(rows.shape) == 1 else as_list(input_ids)
    if input_ids is not None and len(histories) != rows.count:
        raise ValueError(f"input_ids must have {rows.count} rows, got {len(histories)}")
    for index in range(rows.count):
        draw = sized(Draw, row=rows[index], counter=index)
        if input_ids is not None:
            draw.history = history = token_array(as_list(histories[index]))
            draw.history_length = len(history)
        if noises is not None:
            draw.noise = noises[index]
        yield draw


def each_row(
    function: Any, rows: Rows, out: Any, input_ids: Any, noise: Any, options: dict[str, Any]
) -> None:
    settings = Settings({"do_sample": True} | given(options))
    if not hasattr(kept, "sampler") or kept.sampler.width != rows.width:
        kept.sampler = Sampler(rows.width)
    start = out.ctypes.data
    for index, draw in enumerate(draws(rows, input_ids, noise)):
        at = start + index * out.strides[0]
        try:
            call(function, kept.sampler.handle, settings.handle, ctypes.byref(draw), at)
        except ValueError as error:
            raise ValueError(f"row {index}: {error}" if rows.count > 1 else str(error)) from None


def sample_logits(
    logits: Any,
    *,
    seed: int | None = None,
    input_ids: Any = None,
    noise: Any = None,
    **settings: Any,
) -> Any:
    """Draws one id from each row of an array or tensor of shape [V] or [B, V].

    The result is of the same kind, with shape [] or [B]. `input_ids` is the history that penalties
    see. With `noise`, each id is the argmax of log-probability plus noise.
    """
    rows = Rows(logits)
    ids = np.empty(rows.count, np.int32)
    if seed is None:
        seed = fresh_seed(is_tensor(logits) and noise is None)
    each_row(library.mw_sampler_draw, rows, ids, input_ids, noise, settings | {"seed": seed})
    drawn = ids.astype(np.int64).reshape(rows.shape[:-1])
    if is_tensor(logits):
        return sys.modules["torch"].from_numpy(drawn).to(logits.device)
    return drawn[()]


def filter_logits(logits: Any, *, input_ids: Any = None, **settings: Any) -> Any:
    """The log-probability with which `sample_logits` draws each id; -inf where it is cut off.

    The result has the kind, shape and type of `logits`.
    """
    rows = Rows(logits)
    logprobs = np.empty((rows.count, rows.width))
    each_row(library.mw_sampler_filter, rows, logprobs, input_ids, None, settings)
    if is_tensor(logits):
        return sys.modules["torch"].from_numpy(logprobs).reshape(rows.shape).to(logits)
    return logprobs.reshape(rows.shape).astype(np.asarray(logits).dtype, copy=False)
