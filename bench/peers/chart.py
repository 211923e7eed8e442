"""Draws a table of ratios as a bar chart."""

import math
from pathlib import Path
from xml.sax.saxutils import escape

LEFT, TOP, ROW, PLOT_WIDTH = 90, 44, 26, 520
LONGEST = 6.0  # a longer bar would flatten the others, so it is cut


def write(path: Path, title: str, ratios: dict[str, float]) -> None:
    """An SVG file with a bar per workload, and a line where Lamina and its peer are equal."""
    end = min(LONGEST, math.ceil(max(*ratios.values(), 2)))
    bottom = TOP + ROW * len(ratios)

    def at(ratio: float) -> float:
        return round(LEFT + PLOT_WIDTH * min(ratio, end) / end, 1)

    parts = [
        '<rect width="100%" height="100%" fill="white"/>',
        f'<text x="12" y="24" font-weight="bold">{escape(title)}</text>',
    ]
    for tick in range(int(end) + 1):
        parts.append(f'<path d="M{at(tick)} {TOP}V{bottom}" stroke="#ddd"/>')
        parts.append(f'<text x="{at(tick)}" y="{bottom + 18}" text-anchor="middle" fill="#555">{tick}x</text>')
    for row, (name, ratio) in enumerate(ratios.items()):
        y = TOP + ROW * row
        label = f"{ratio:.2f}x{' (cut)' if ratio > end else ''}"
        parts.append(f'<text x="{LEFT - 8}" y="{y + 17}" text-anchor="end">{escape(name)}</text>')
        parts.append(f'<rect x="{LEFT}" y="{y + 4}" width="{at(ratio) - LEFT:.1f}" height="18" fill="#2f6fb3"/>')
        parts.append(f'<text x="{at(ratio) + 6}" y="{y + 17}">{label}</text>')
    parts.append(f'<path d="M{at(1)} {TOP}V{bottom}" stroke="black" stroke-dasharray="4 3"/>')
    size = f'width="{LEFT + PLOT_WIDTH + 90}" height="{bottom + 30}"'
    head = f'<svg xmlns="http://www.w3.org/2000/svg" {size} font-family="sans-serif" font-size="13">'
    path.write_text("\n".join([head, *parts, "</svg>\n"]), encoding="utf-8")
