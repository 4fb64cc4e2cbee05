"""Prints python/midword/_options.py from the table of settings. A test holds the two together."""

import re
import textwrap
from pathlib import Path

TABLE = Path(__file__).resolve().parents[1] / "src/settings/table.inc"
ROW = (
    r'(?m)^(?:NUMBER|OTHER)\((\w+),(?: [\w.]+,)? (MW_[A-Z_]+), MW_[A-Z]+,([^;]*?)\.help = "(.*)"\)'
)
TYPES = {
    "MW_REAL": "float",
    "MW_WHOLE": "int",
    "MW_SWITCH": "bool",
    "MW_SEED": "int",
    "MW_TEXT": "str",
    "MW_STRINGS": "Text | Iterable[Text]",
    "MW_TEXT_BIASES": "Mapping[Any, float]",
    "MW_TOKEN_BIASES": "Mapping[Any, float]",
    "MW_SEQUENCE_BIASES": "Mapping[Any, float] | Iterable[Any]",
    "MW_SUPPRESSED_TOKENS": "Token | Iterable[Token]",
    "MW_TOKENS": "Token | Iterable[Token]",
}
OWN_TYPES = {"regex": "str | re.Pattern[str]", "json_schema": "Any"}
PYTHONS = [
    ("max_new_tokens", "int", "transformers' name for max_tokens"),
    ("min_new_tokens", "int", "transformers' name for min_tokens"),
    ("stop_strings", TYPES["MW_STRINGS"], "transformers' name for stop"),
    ("eos_token_id", TYPES["MW_TOKENS"], "transformers' name for end_tokens"),
    ("do_sample", "bool", "False is greedy, whatever else is given"),
    ("bad_words_ids", "Iterable[Iterable[int]]", "Never write these sequences of ids"),
    ("max_time", "float", "timeout_ms, in seconds"),
    ("logits_processor", "Any", "transformers' processors, which edit each row"),
    ("chat_template_kwargs", "Mapping[str, Any]", "Variables for the chat template"),
]


def type_of(name: str, kind: str, details: str) -> str:
    words = re.findall(r'\{("\w+"),', details)
    if not words:
        return OWN_TYPES.get(name, TYPES[kind])
    return f"Literal[{', '.join(words)}] | {'float' if 'INFINITY' in details else 'bool'}"


def main() -> None:
    rows = [
        (name, type_of(name, kind, details), about)
        for name, kind, details, about in re.findall(ROW, TABLE.read_text())
        if kind != "MW_FUNCTION"
    ] + PYTHONS
    print('"""The settings as typed keywords. scripts/python_options.py writes this file."""\n')
    print("import re\nfrom collections.abc import Iterable, Mapping")
    print(
        "from typing import Any, Literal, TypedDict\n\nText = str | bytes\nToken = int | Text\n\n"
    )
    print(
        'class Options(TypedDict, total=False):\n    """Settings, of which None is the default:\n'
    )
    print(textwrap.indent("\n".join(f"{name:22} {about}" for name, _, about in rows), " " * 4))
    print('    """\n')
    for name, annotation, _ in rows:
        print(f"    {name}: {annotation}{'' if annotation == 'Any' else ' | None'}")


if __name__ == "__main__":
    main()
