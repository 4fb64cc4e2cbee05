"""Real schemas, with valid and invalid instances, beside llguidance's time to compile them."""

import collections
import json
import re
import time
from pathlib import Path
from statistics import quantiles

from common import BUILD, MODEL, Record, given_paths, output


def judge(cases: list[Record]) -> list[Record]:
    def line(case: Record) -> str:
        texts = [json.dumps(test["data"], ensure_ascii=False) for test in case.get("tests", [])]
        whole = {"json_schema": json.dumps(case["schema"]), "texts": texts}
        return json.dumps(whole, ensure_ascii=False).encode(errors="replace").decode() + "\n"

    printed = output(BUILD / "tests/rule_check", input="".join(map(line, cases)))
    return [json.loads(each) for each in printed.split("\n")[:-1]]


def outcome(case: Record, reply: Record) -> str:
    if "error" in reply:
        return "refused"
    pairs = set(zip((t["valid"] for t in case.get("tests", [])), reply["allowed"], strict=True))
    if (False, True) in pairs:
        return "allow an invalid instance"
    return "forbid a valid instance" if (True, False) in pairs else "pass"


def llguidance_seconds(cases: list[Record]) -> list[float]:
    import llguidance.hf
    import transformers

    tokenizer = llguidance.hf.from_tokenizer(transformers.AutoTokenizer.from_pretrained(MODEL))
    times = []
    for case in cases:
        schema, start = json.dumps(case["schema"]), time.perf_counter()
        grammar = llguidance.LLMatcher.grammar_from_json_schema(schema)
        if not llguidance.LLMatcher(tokenizer, grammar, log_level=0).is_error():
            times.append(time.perf_counter() - start)
    return times


def maskbench() -> None:
    (folder,) = given_paths("the folder maskbench/data of guidance-ai/jsonschemabench")
    cases = [json.loads(path.read_text()) for path in sorted(Path(folder).glob("*.json"))]
    replies = judge(cases)
    counts = collections.Counter(map(outcome, cases, replies))
    for name in "pass", "refused", "forbid a valid instance", "allow an invalid instance":
        print(f"{name}: {counts[name]} of {len(cases)}, {counts[name] / len(cases):.1%}")
    causes = collections.Counter(re.sub(r"#\S*/", "", r["error"]) for r in replies if "error" in r)
    for cause, count in causes.most_common(5):
        print(f"    {count}: {cause}")
    ours = [reply["seconds"] for reply in replies if "error" not in reply]
    for name, times in ("midword", ours), ("llguidance", llguidance_seconds(cases)):
        cuts = [1000 * cut for cut in quantiles(times, n=100)]
        print(f"{name} compiles in {cuts[49]:.2f} ms at the median, {cuts[98]:.0f} at 99%")
