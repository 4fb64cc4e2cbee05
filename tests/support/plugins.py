"""What editor plug-ins send, and models that can fill in the middle."""

import ggufs

TIMINGS = [
    f"timings/{stage}_{name}"
    for stage in ("prompt", "predicted")
    for name in ("n", "ms", "per_token_ms", "per_second")
]
EDITOR = {
    "input_prefix": "import os\n",
    "prompt": "n = items.cou",
    "input_suffix": "(x)\n",
    "id_slot": 0,
    "cache_prompt": True,
    "stream": False,
    "n_predict": 128,
    "top_k": 40,
    "samplers": ["top_k", "top_p", "infill"],
    "t_max_prompt_ms": 500,
    "n_indent": 0,
}
VIM = EDITOR | {
    "input_extra": [{"text": "x = 1\n", "time": [1, 2], "filename": "a.py"}],
    "top_p": 0.9,
    "stop": [],
    "t_max_predict_ms": 250,
    "response_fields": ["content", "truncated", "tokens_cached", *TIMINGS],
}
VSCODE = EDITOR | {"input_extra": [{"text": "y\n", "time": 5}], "top_p": 0.99, "n_cmpl": 3}
ZED_STOPS = """<|endoftext|> <|file_separator|> <|fim_pad|> <|fim_prefix|> <|fim_middle|>
<|fim_suffix|> <fim_prefix> <fim_middle> <fim_suffix> <PRE> <SUF> <MID> [PREFIX] [SUFFIX]""".split()
ZED = {"model": "midword", "max_tokens": 64, "stop": ZED_STOPS}
QWEN_MARKERS = [
    "<|fim_prefix|>",
    "<|fim_middle|>",
    "<|fim_suffix|>",
    "<|repo_name|>",
    "<|file_sep|>",
]


def fim_model(folder, name):
    keys = ggufs.real_tokenizer(name)
    # Qwen2's file predates its coder models' markers.
    added = {"qwen2": QWEN_MARKERS, "llama-spm": ["<PRE>", "<SUF>", "<MID>"]}.get(name)
    keys = ggufs.add_markers(keys, added) if added else keys
    return ["-m", ggufs.write(folder / f"{name}.gguf", tokenizer=keys), "--threads", 1]
