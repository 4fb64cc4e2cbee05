"""Runs the named benchmarks, or all of them."""

import argparse
import importlib

from common import NeedsInput

BENCHMARKS = {
    "engine": [
        "samplers",
        "samples",
        "sample_memory",
        "prompt_end",
        "cold_prompt",
        "keys",
    ],
    "cpu_kernels": ["reading", "passes", "long_context", "accuracy", "start"],
    "quantized": ["quantized", "instruction_sets"],
    "archive": ["archive"],
    "servers": ["throughput"],
    "ahead": ["waits"],
    "drafts": ["drafts"],
    "rules": ["schemas", "first_values", "identifiers", "exact_rules", "surprisal"],
    "chat": ["templates", "parsing"],
    "maskbench": ["maskbench"],
    "project": [
        "commits",
        "commits_llama_server",
        "commits_llama_server_in_time",
        "edit_syntax",
        "names",
        "indexing",
    ],
    "editing": ["jump", "project_waits", "proposals", "asleep"],
    "fairness": ["fairness", "endless"],
    "python_sampling": ["python_sampling"],
    "scale": ["scale"],
    "remote": ["vllm"],
}


def main() -> None:
    homes = {name: module for module, names in BENCHMARKS.items() for name in names}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", help=", ".join(homes))
    for name in parser.parse_args().names or homes:
        if name not in homes:
            parser.error(f"unknown benchmark {name}")
        print(f"== {name}", flush=True)
        try:
            getattr(importlib.import_module(homes[name]), name)()
        except NeedsInput as cause:
            print(f"left out: {cause}")


if __name__ == "__main__":
    main()
