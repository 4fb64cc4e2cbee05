"""From what a user gives as a model to what runs it."""

import contextlib
import importlib.util
import os
from pathlib import Path
from typing import Any

from ._engine import Engine, FunctionEngine
from ._settings import as_list


def has_checkpoint(name: str) -> bool:
    if Path(name).exists():
        return (Path(name) / "config.json").is_file()
    import transformers

    try:
        options = {"_raise_exceptions_for_missing_entries": False}
        if not transformers.utils.cached_file(name, "config.json", **options):
            return False
        # A repository of GGUF files may have a config too.
        files = importlib.import_module("huggingface_hub").list_repo_files(name)
    except Exception:  # transformers will say what is wrong, or use what it has cached
        return True
    return any(file.endswith((".safetensors", ".bin")) for file in files) or not any(
        file.endswith(".gguf") for file in files
    )


def choose_engine(name: "str | os.PathLike[str]", is_full: bool) -> str:
    name = os.fspath(name)
    if name.endswith(".gguf") or Path(name).is_file() or (":" in name and not Path(name).exists()):
        return "llama"
    if not is_full:
        return "transformers"
    installed = all(map(importlib.util.find_spec, ("torch", "transformers")))
    return "transformers" if installed and has_checkpoint(name) else "llama"


def load(name: Any, tokenizer: Any) -> tuple[Any, Any]:
    try:
        import torch
        import transformers
    except ImportError as error:
        raise ImportError(
            "loading a model by name needs torch and transformers, or else midword's full package"
        ) from error
    model = transformers.AutoModelForCausalLM.from_pretrained(name, dtype=torch.float32)
    if tokenizer is not None:
        return model, tokenizer
    # Its class knows the special tokens, but may lose steps of the file that the model knew.
    by_class = transformers.AutoTokenizer.from_pretrained(name)
    with contextlib.suppress(OSError):
        if transformers.utils.cached_file(name, "tokenizer.json"):
            as_written = transformers.PreTrainedTokenizerFast.from_pretrained
            return model, as_written(name, **by_class.special_tokens_map)
    return model, by_class


def make_engine(model: Any, cache_tokens: int) -> tuple[Engine, int | None, list[int]]:
    """The engine, and what the model says of the width of its rows and its end tokens."""
    if not hasattr(model, "get_output_embeddings"):
        if not callable(model):
            raise TypeError("model must be a transformers model, the name of one, or a function")
        return FunctionEngine(model), None, []
    from ._torch_engine import TorchEngine

    engine = TorchEngine(model, cache_tokens)
    ends = getattr(getattr(model, "generation_config", None), "eos_token_id", None)
    return engine, engine.width, [] if ends is None else as_list(ends)
