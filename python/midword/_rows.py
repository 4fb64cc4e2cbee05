"""Arrays and tensors as the core's rows, without a copy on the CPU."""

import sys
from typing import Any

import numpy as np

from ._library import Row, library

TYPES = {"float32": 0, "float64": 1, "float16": 2, "bfloat16": 3}


def is_tensor(value: Any) -> bool:
    return "torch" in sys.modules and isinstance(value, sys.modules["torch"].Tensor)


def fresh_seed(from_torch: bool) -> int:
    """Taken from PyTorch's generator, so that torch.manual_seed makes a run repeatable."""
    if from_torch:
        return int(sys.modules["torch"].randint(2**53, (), device="cpu"))
    return int(library.mw_random_seed())


class Rows:
    def __init__(self, values: Any, name: str = "logits") -> None:
        values = values.detach().cpu() if is_tensor(values) else np.asarray(values)
        self.shape = tuple(values.shape)
        if len(self.shape) not in (1, 2) or not self.shape[-1]:
            hint = "; take the last position with [:, -1]" if len(self.shape) == 3 else ""
            raise ValueError(f"{name} must have shape [V] or [B, V], got {list(self.shape)}{hint}")
        self.count, self.width = (1, *self.shape)[-2:]
        kind = str(values.dtype).removeprefix("torch.")
        if kind not in TYPES:
            raise ValueError(f"{name} must be of type {', '.join(TYPES)}, got {kind}")
        self._type = TYPES[kind]
        # To the core, a stride of 0 means 1.
        if is_tensor(values):
            values = values if values.stride(-1) else values.contiguous()
            self._start, strides = values.data_ptr(), values.stride()
        else:
            values = values if values.strides[-1] and values.flags.aligned else values.copy()
            self._start = values.ctypes.data
            strides = [stride // values.itemsize for stride in values.strides]
        self._values = values
        self._row_bytes, self._stride = strides[0] * values.itemsize, strides[-1]

    def __getitem__(self, index: int) -> Any:
        return Row(self._start + index * self._row_bytes, self._type, self._stride)
