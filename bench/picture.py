"""Draws docs/quality.svg from the two tables of `eval` in docs/benchmarks.md."""

import re
from pathlib import Path

DOCS = Path(__file__).resolve().parents[1] / "docs"
ROW = r"(?m)^\| ([A-Z][a-z ]+?) *\| *([\d.]+)% ± *([\d.]+)"
TITLES = ["Python source", "English prose"]
LEFT, PANEL, SCALE = 170, 300, 2.3


def bar(index: int, name: str, share: float, margin: float) -> str:
    x, y = LEFT + index // 4 * PANEL, 62 + index % 4 * 30
    end, reach = x + share * SCALE, margin * SCALE
    colour = "#0a7178" if name == "Exact" else "#a9b1b7"
    label = f'<text x="{LEFT - 10}" y="{y + 15}" text-anchor="end">{name}</text>'
    return (
        f'<rect x="{x}" y="{y}" width="{end - x:.0f}" height="20" fill="{colour}"/>'
        f'<path d="M{end - reach:.0f} {y + 10}h{2 * reach:.0f}" stroke="#222"/>'
        f'<text x="{end + reach + 5:.0f}" y="{y + 15}">{share}%</text>{label if index < 4 else ""}'
    )


def main() -> None:
    rows = re.findall(ROW, (DOCS / "benchmarks.md").read_text())
    parts = [
        '<svg xmlns="http://www.w3.org/2000/svg" width="770" height="190" '
        'font-family="sans-serif" font-size="14" fill="#222">',
        '<rect width="770" height="190" rx="8" fill="#fff"/>',
        f'<text x="{LEFT}" y="24" font-weight="bold">Next byte right, after a random cut</text>',
        *(f'<text x="{LEFT + i * PANEL}" y="52">{t}</text>' for i, t in enumerate(TITLES)),
        *(bar(i, row[0], float(row[1]), float(row[2])) for i, row in enumerate(rows)),
        "</svg>\n",
    ]
    (DOCS / "quality.svg").write_text("\n".join(parts))


if __name__ == "__main__":
    main()
