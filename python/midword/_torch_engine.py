"""Runs a transformers model: a tree of paths in one forward pass, or else path by path."""

import inspect
from typing import Any, NamedTuple

import numpy as np
import torch

from ._adapters import adapter_state, bare_model, check_adapters, input_device, usable_context
from ._engine import Engine, Paths
from ._tree_cache import Cell, TreeCache

CACHE_NAMES = ("cache", "past_key_values", "cache_params")
MASK_ENTRIES = 1 << 24  # a tree whose mask would be larger goes in parts
PROBE = [[1, 2, 3, 4], [1, 5, 2], [6, 1], [1, 2, 4, 3, 5]]


class Node(NamedTuple):
    """A token to compute. It follows the cached `start`, and then the new node `parent`, if any."""

    token: int
    position: int
    start: list[Cell]
    parent: int | None


def plan(paths: Paths, starts: list[list[Cell]]) -> tuple[list[Node], list[int], list[int]]:
    """The new nodes, parents first; each path's last node; and how many each path added."""
    nodes: list[Node] = []
    known: dict[tuple[Cell | int | None, int], int] = {}
    lasts, added = [], []
    for path, start in zip(paths, starts, strict=True):
        before, parent = len(nodes), None
        for position in range(len(start), len(path)):
            key = (parent if parent is not None or not start else start[-1], path[position])
            if key not in known:
                known[key] = len(nodes)
                nodes.append(Node(path[position], position, start, parent))
            parent = known[key]
        lasts.append(known[key])
        added.append(len(nodes) - before)
    return nodes, lasts, added


def visible_cells(nodes: list[Node], part: range, first_slot: int) -> Any:
    """Which cells each node of the part attends to. Node i lies in slot first_slot + i."""
    visible = np.zeros((len(part), first_slot + part.stop), bool)
    for row, index in enumerate(part):
        at: int | None = index
        while at is not None and not part.start <= at < index:
            visible[row, first_slot + at] = True
            at = nodes[at].parent
        if at is None:
            visible[row, [cell.slot for cell in nodes[index].start]] = True
        else:
            visible[row] |= visible[at - part.start]
    return visible


def longest_in_tree(model: Any, parameters: Any) -> float:
    """One mask serves all layers, so a path must fit the window of those that have one."""
    config = model.config.get_text_config()
    kinds = set(getattr(config, "layer_types", None) or ["sliding_attention"])
    if (
        "position_ids" not in parameters
        or config._attn_implementation not in ("sdpa", "eager")
        or not kinds <= {"full_attention", "sliding_attention"}
        or any(getattr(config, name, None) for name in ("alibi", "attention_layers"))
    ):
        return 0
    return ("sliding_attention" in kinds and getattr(config, "sliding_window", 0)) or float("inf")


class TorchEngine(Engine):
    uses_torch = True

    def __init__(self, model: Any, cache_tokens: int) -> None:
        if model.config.is_encoder_decoder:
            raise ValueError("midword needs a decoder-only model")
        check_adapters(model)
        self._given, self._adapters = model, adapter_state(model)
        self.model = model = bare_model(model) if hasattr(model, "get_base_model") else model
        self._cache_tokens = cache_tokens
        self._config = model.config.get_text_config()
        self._parameters = inspect.signature(getattr(model, "_orig_mod", model).forward).parameters
        self._cache_name = next((n for n in CACHE_NAMES if n in self._parameters), None)
        self.width = getattr(model.get_output_embeddings(), "out_features", self._config.vocab_size)
        self.context = usable_context(self._config)
        self.clear()
        self._longest = longest_in_tree(model, self._parameters) if self._cache_name else 0
        if self._longest and not self._takes_trees():
            self._longest = 0
        self.clear()
        # Guesses save nothing where each path is a pass of its own.
        self.pass_cost = 0.5 if not self._longest else 2 if self.device.type == "cpu" else 32

    def has_changed(self) -> bool:
        before, self._adapters = self._adapters, adapter_state(self._given)
        return before != self._adapters

    def clear(self) -> None:
        self.device = torch.device(input_device(self.model))
        self._tree: TreeCache | None = None
        self._states: dict[tuple[int, ...], Any] = {}

    @torch.inference_mode()
    def run(self, paths: Paths) -> tuple[Any, list[int]]:
        fits = max(map(len, paths)) <= self._longest
        return self._run_tree(paths) if fits else self._run_apart(paths)

    @torch.inference_mode()
    def _takes_trees(self) -> bool:
        """A model's config does not tell all, so a small tree is compared with separate paths."""
        if self.model.training:  # dropout would spoil the comparison
            return True
        apart = self._run_apart(PROBE)[0].float()
        try:
            self._run_tree([path[:2] for path in PROBE])
            together = self._run_tree(PROBE)[0].float()
        except Exception:
            return False
        tolerance = 1e-3 if self.model.dtype.itemsize >= 4 else 0.2
        return bool(
            (together.log_softmax(1) - apart.log_softmax(1)).std() < tolerance * apart.std()
        )

    def _forward(
        self, tokens: list[int], wanted: list[int], cache: Any, positions: Any = (), **inputs: Any
    ) -> Any:
        """The logits at the wanted places, and the model's cache."""
        parts = [tokens, wanted, positions]  # which go to the device in one copy
        joined = torch.tensor([*tokens, *wanted, *positions], dtype=torch.long).to(self.device)
        ids, places, position_ids = joined.split(list(map(len, parts)))
        if self._cache_name:
            inputs |= {self._cache_name: cache, "use_cache": True}
        if positions:
            inputs["position_ids"] = position_ids[None]
        selects = "logits_to_keep" in self._parameters
        output = self.model(
            input_ids=ids[None], **inputs, **{"logits_to_keep": places} if selects else {}
        )
        logits = output.logits[0] if selects else output.logits[0, places]
        return logits, getattr(output, self._cache_name or "", None)

    def _run_apart(self, paths: Paths) -> tuple[Any, list[int]]:
        """A state serves only to go on by one token, which every kind of model can do."""
        states, self._states = self._states, {}
        rows, computed = [], []
        for path in paths:
            state = states.pop(tuple(path[:-1]), None)
            tokens = path if state is None else path[-1:]
            logits, self._states[tuple(path)] = self._forward(tokens, [len(tokens) - 1], state)
            rows.append(logits)
            computed.append(len(tokens))
        return torch.cat(rows), computed

    def _run_tree(self, paths: Paths) -> tuple[Any, list[int]]:
        # While its books are being changed the cache is out of reach, so Ctrl-C can only lose it.
        tree, self._tree = self._tree, None
        tree = tree or TreeCache(self._config.num_hidden_layers, self._cache_tokens)
        starts = tree.activate(paths)
        nodes, lasts, added = plan(paths, starts)
        first_slot = tree.count
        step = max(MASK_ENTRIES // (first_slot + len(nodes)), 64)
        cells: list[Cell] = []
        rows: dict[int, torch.Tensor] = {}
        for start in range(0, len(nodes), step):
            part = range(start, min(start + step, len(nodes)))
            wanted = [last for last in lasts if last in part] or [start]
            self._tree = tree
            logits = self._run_part(tree, nodes, part, [last - start for last in wanted])
            self._tree = None
            rows.update(zip(wanted, logits, strict=True))
            for node in nodes[start : part.stop]:
                above = node.start[-1] if node.start else tree.root
                cells.append(
                    tree.add(above if node.parent is None else cells[node.parent], node.token)
                )
        self._tree = tree
        return torch.stack([rows[last] for last in lasts]), added

    def _run_part(self, tree: TreeCache, nodes: list[Node], part: range, wanted: list[int]) -> Any:
        positions = [nodes[i].position for i in part]
        inputs: dict[str, Any] = {"positions": positions}
        # A token that has as many ancestors as there are cells before it sees them all.
        if positions != list(range(tree.count, tree.count + len(part))):
            visible = torch.from_numpy(visible_cells(nodes, part, tree.count - part.start))
            mask = torch.zeros(visible.shape, dtype=self.model.dtype, device=self.device)
            mask.masked_fill_(~visible.to(mask.device), torch.finfo(mask.dtype).min)
            inputs["attention_mask"] = mask[None, None]
        return self._forward([nodes[i].token for i in part], wanted, tree.for_model, **inputs)[0]
