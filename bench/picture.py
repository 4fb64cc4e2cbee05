"""Draws docs/quality.svg and docs/typing.svg from the tables in docs/benchmarks.md."""

import math
import re
from pathlib import Path

DOCS = Path(__file__).resolve().parents[1] / "docs"
ROW = r"(?m)^\| ([A-Z][a-z ]+?) *\| *([\d.]+)% ± *([\d.]+)"
POINT = r"(?m)^\| (Confidence [^|]*|llama-server[^|]*) \| ([\d.]+)% \| ([\d.]+) "
OURS = "#0a7178"
TITLES = ["Python source", "English prose"]
LEFT, PANEL, SCALE = 170, 300, 2.3


def bar(index: int, name: str, share: float, margin: float) -> str:
    x, y = LEFT + index // 4 * PANEL, 62 + index % 4 * 30
    end, reach = x + share * SCALE, margin * SCALE
    colour = OURS if name == "Exact" else "#a9b1b7"
    label = f'<text x="{LEFT - 10}" y="{y + 15}" text-anchor="end">{name}</text>'
    return (
        f'<rect x="{x}" y="{y}" width="{end - x:.0f}" height="20" fill="{colour}"/>'
        f'<path d="M{end - reach:.0f} {y + 10}h{2 * reach:.0f}" stroke="#222"/>'
        f'<text x="{end + reach + 5:.0f}" y="{y + 15}">{share}%</text>{label if index < 4 else ""}'
    )


def picture(height: int, title: str, parts: list[str]) -> str:
    size = f'width="770" height="{height}"'
    head = [
        f'<svg xmlns="http://www.w3.org/2000/svg" {size} font-family="sans-serif" font-size="14" '
        f'fill="#222"><rect {size} rx="8" fill="#fff"/>',
        f'<text x="385" y="24" text-anchor="middle" font-weight="bold">{title}</text>',
    ]
    return "\n".join([*head, *parts, "</svg>\n"])


def quality(page: str) -> str:
    rows = re.findall(ROW, page)
    parts = [f'<text x="{LEFT + i * PANEL}" y="52">{t}</text>' for i, t in enumerate(TITLES)]
    parts += [bar(i, row[0], float(row[1]), float(row[2])) for i, row in enumerate(rows)]
    return picture(190, "Next byte right, after a random cut", parts)


def typing(page: str) -> str:
    """From the first column of figures, which is the smaller model's."""

    def place(saved: float, wrong: float) -> tuple[int, int]:
        return round(60 + 100 * math.log2(wrong)), round(260 - 3.5 * saved)

    parts = [
        '<text x="400" y="300" text-anchor="middle">Wrong suggestions in 100 characters</text>'
    ]
    for wrong in 1, 2, 5, 10, 20, 50, 100:
        x = place(0, wrong)[0]
        parts.append(f'<path d="M{x} 50v210" stroke="#ddd"/>')
        parts.append(f'<text x="{x}" y="278" text-anchor="middle">{wrong}</text>')
    for saved in 0, 20, 40, 60:
        parts.append(f'<text x="52" y="{place(saved, 1)[1] + 5}" text-anchor="end">{saved}%</text>')
    curve = []
    for name, saved, wrong in re.findall(POINT, page):
        x, y = place(float(saved), max(float(wrong), 1))
        is_ours, label = "Confidence" in name, name.replace("Confidence ", "").split(",")[0]
        curve += [f"{x},{y}"] * is_ours
        parts.append(f'<circle cx="{x}" cy="{y}" r="5" fill="{OURS if is_ours else "#c77b30"}"/>')
        above = -12 if is_ours else 22
        parts.append(f'<text x="{x}" y="{y + above}" text-anchor="middle">{label}</text>')
    line = f'<polyline points="{" ".join(curve)}" fill="none" stroke="{OURS}" stroke-width="2"/>'
    return picture(315, "Keys saved on real commits, at each confidence", [line, *parts])


def main() -> None:
    for draw in quality, typing:
        (DOCS / f"{draw.__name__}.svg").write_text(draw((DOCS / "benchmarks.md").read_text()))


if __name__ == "__main__":
    main()
