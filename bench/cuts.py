"""Measures the command on a file of cut prompts.

Each line of the file has `prompt`, its true continuation `next`, and a reference distribution of
the next byte: `bytes` (byte value to probability) and `end`.
"""

import argparse
import json
from pathlib import Path
from statistics import mean

from common import Record, ask


def distance(answer: Record, cut: Record) -> float:
    gaps = [abs(p - cut["bytes"].get(str(byte), 0)) for byte, p in enumerate(answer["bytes"])]
    return float(sum(gaps) + abs(answer["end"] - cut["end"])) / 2


def report_agreement(answers: list[Record], cuts: list[Record]) -> bool:
    distances = [distance(answer, cut) for answer, cut in zip(answers, cuts, strict=True)]
    print(
        f"total variation on {len(cuts)} cuts: mean {mean(distances):.5f} (target 0.001), ", end=""
    )
    print(f"worst {max(distances):.4f} (target 0.03)")
    return mean(distances) <= 0.001 and max(distances) <= 0.03


def agreement(cuts: list[Record], model: str) -> bool:
    lines = [{"prompt": cut["prompt"]} for cut in cuts]
    flags = ["-m", model, "--precision", "f32", "--bos", "on", "--parallel", "1"]
    return report_agreement(ask("next", lines, *flags), cuts)


def agreement_in_python(cuts: list[Record], model: str) -> bool:
    import midword

    completer = midword.Completer(model)
    answers = [completer.next(cut["prompt"], bos=True) for cut in cuts]
    return report_agreement([{"bytes": a.bytes, "end": a.end} for a in answers], cuts)


def draws(cuts: list[Record], model: str) -> bool:
    lines = [{"prompt": cut["prompt"], "seed": seed} for seed in range(8) for cut in cuts]
    answers = ask("complete", lines, "-m", model, "--no-cache", "--max-tokens", "1")
    passes, rows = (mean(a["search"][name] for a in answers) for name in ("passes", "rows"))
    print(
        f"{len(lines)} cold draws: {passes:.3f} passes (target 1.3), {rows:.3f} rows (target 2.8)"
    )
    return bool(passes <= 1.3 and rows <= 2.8)


def cold(cuts: list[Record], model: str) -> bool:
    """The most rows are 1.5 times those of a search that opens one node a pass."""
    targets = {"inline": (1.4, 6.0), "next": (1.5, 6.0), "suggest": (8, 34.5)}
    lines, met = [{"prompt": cut["prompt"]} for cut in cuts], True
    for command, (most_passes, most_rows) in targets.items():
        answers = ask(command, lines, "-m", model, "--no-cache")
        passes, rows = (mean(a["search"][name] for a in answers) for name in ("passes", "rows"))
        print(f"{command}: {passes:.2f} passes (target {most_passes}), ", end="")
        print(f"{rows:.2f} rows (target {most_rows})")
        met &= passes <= most_passes and rows <= most_rows
    return met


def typing(cuts: list[Record], model: str) -> bool:
    keys = [(cut, count) for cut in cuts for count in range(len(cut["next"]) + 1)]
    lines = [{"prompt": cut["prompt"] + cut["next"][:count]} for cut, count in keys]
    answers = ask("complete", lines, "-m", model, "--parallel", "1", "--max-tokens", "8")
    costs = [a["cost"]["tokens"] for a, (_, count) in zip(answers, keys, strict=True) if count]
    free = mean(cost == 0 for cost in costs)
    print(f"{len(costs)} keys: {mean(costs):.3f} tokens a key (target 1.8), ", end="")
    print(f"none on {free:.1%} (target 50%)")
    return bool(mean(costs) <= 1.8 and free >= 0.5)


def main() -> None:
    measures = {m.__name__: m for m in (agreement, agreement_in_python, draws, cold, typing)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("measure", choices=measures)
    parser.add_argument("file", type=Path)
    parser.add_argument("--model", default="HuggingFaceTB/SmolLM2-135M")
    arguments = parser.parse_args()
    lines = arguments.file.read_text(encoding="utf-8-sig").split("\n")
    cuts = [json.loads(line) for line in lines if line.strip()]
    raise SystemExit(not measures[arguments.measure](cuts, arguments.model))


if __name__ == "__main__":
    main()
