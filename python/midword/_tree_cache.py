"""A KV cache that holds a tree of tokens, so that paths share what they have in common.

Cells are either active, which attention reads, or parked. Parking costs a copy of the cache, so it
is done only once masked cells have wasted more than that.
"""

from dataclasses import dataclass, field
from typing import Any

import torch
from transformers.cache_utils import Cache, DynamicLayer

PARKED = 1 << 40  # added to a parked cell's slot


@dataclass(eq=False, slots=True)
class Cell:
    slot: int
    used: int = 0
    children: dict[int, "Cell"] = field(default_factory=dict)


class Store:
    """One layer's keys, or its values."""

    def __init__(self, like: torch.Tensor) -> None:
        self.active = self.parked = like[..., :0, :].clone()

    def write(self, start: int, states: torch.Tensor) -> torch.Tensor:
        end = start + states.shape[-2]
        if end > self.active.shape[-2]:
            room = end - start + max(end // 4, 64)
            spare = states.new_empty((*states.shape[:-2], room, states.shape[-1]))
            self.active = torch.cat([self.active[..., :start, :], spare], -2)
        self.active[..., start:end, :] = states
        return self.active[..., :end, :]

    def rearrange(self, count: int, active: torch.Tensor, parked: torch.Tensor) -> None:
        whole = torch.cat([self.active[..., :count, :], self.parked], -2)
        self.active, self.parked = (whole[..., i.to(whole.device), :] for i in (active, parked))


class Layer(DynamicLayer):  # type: ignore[misc]
    """Writes after the cells that count, so a pass that fails leaves nothing behind."""

    def __init__(self, count: list[int], stores: list[Store]) -> None:
        super().__init__()
        self._count, self._all_stores = count, stores
        self._stores: list[Store] = []

    def update(self, keys: torch.Tensor, values: torch.Tensor, *_: Any, **__: Any) -> Any:
        if not self._stores:
            self._stores = [Store(keys), Store(values)]
            self._all_stores += self._stores
        start = self._count[0]
        return self._stores[0].write(start, keys), self._stores[1].write(start, values)

    def get_seq_length(self) -> int:
        return self._count[0]


class TreeCache:
    def __init__(self, layers: int, spare_tokens: int) -> None:
        self.root, self._spare_tokens = Cell(-1), spare_tokens
        self._count, self._parked_count = [0], 0
        self._stores: list[Store] = []
        self._clock = self._waste = 0
        self.for_model = Cache(layers=[Layer(self._count, self._stores) for _ in range(layers)])

    @property
    def count(self) -> int:
        return self._count[0]

    def add(self, parent: Cell, token: int) -> Cell:
        """Makes the next written cell count. A token that was computed again keeps its subtree."""
        cell = parent.children.setdefault(token, Cell(self.count))
        cell.slot, cell.used = self.count, self._clock
        self._count[0] += 1
        return cell

    def activate(self, paths: list[list[int]]) -> list[list[Cell]]:
        """The cells of each path's cached start, short of its last token."""
        self._clock += 1
        found = [self._follow(path) for path in paths]
        needed = list(dict.fromkeys(cell for cells in found for cell in cells))
        # A lone path with nothing to mask is faster still.
        unused = self.count - len(needed)
        self._waste += self.count if unused and len(paths) == 1 else unused
        wasteful = self._waste > 4 * (self.count + self._parked_count)
        crowded = unused + self._parked_count > 1.25 * self._spare_tokens or unused > len(needed)
        if wasteful or crowded or any(cell.slot >= PARKED for cell in needed):
            self._rearrange(needed)
        return found

    def _follow(self, path: list[int]) -> list[Cell]:
        cells, cell = [], self.root
        for token in path[:-1]:
            if token not in cell.children:
                break
            cell = cell.children[token]
            cell.used = self._clock
            cells.append(cell)
        return cells

    def _rearrange(self, needed: list[Cell]) -> None:
        cells = [self.root]
        for cell in cells:
            cells += cell.children.values()
        # Parents are used whenever their children are, and the sort is stable, so they stay first.
        others = sorted((c for c in cells[1:] if c.used < self._clock), key=lambda c: -c.used)
        parked = others[: self._spare_tokens]
        indices = [
            torch.tensor([c.slot % PARKED + c.slot // PARKED * self.count for c in part]).long()
            for part in (needed, parked)
        ]
        for store in self._stores:
            store.rearrange(self.count, *indices)
        kept = {*needed, *parked}
        for cell in [self.root, *kept]:
            cell.children = {token: c for token, c in cell.children.items() if c in kept}
        for part, start in [(needed, 0), (parked, PARKED)]:
            for slot, cell in enumerate(part, start):
                cell.slot = slot
        self._count[0], self._parked_count, self._waste = len(needed), len(parked), 0
