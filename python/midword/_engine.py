"""What runs a model for the core."""

from collections.abc import Callable
from typing import Any

Paths = list[list[int]]


class Engine:
    context = 0  # the longest path; 0 for the core's limit
    pass_cost = 2.0  # in rows
    uses_torch = False
    device: Any = "cpu"

    def run(self, paths: Paths) -> tuple[Any, list[int]]:
        """The logits after each path, and how many tokens were computed for each."""
        raise NotImplementedError

    def has_changed(self) -> bool:
        """Whether the model is known to be another than when this was last asked."""
        return False

    def clear(self) -> None:
        """Forgets what is cached."""


class FunctionEngine(Engine):
    def __init__(self, function: Callable[[Paths], Any]) -> None:
        self._function = function

    def run(self, paths: Paths) -> tuple[Any, list[int]]:
        lengths = [len(path) for path in paths]
        return self._function(paths), lengths
