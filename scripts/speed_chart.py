"""Draws the speeds of a benchmark run as SVG: a bar for each group's geometric mean, and a dot for each benchmark."""

import math
from statistics import geometric_mean
from xml.etree.ElementTree import Element, SubElement, indent, tostring

WIDTH, LEFT, RIGHT, TOP, ROW = 720, 150, 30, 46, 28
FASTER, SLOWER, INK, GRID = "#7fb2dd", "#f0a878", "#222222", "#dddddd"


def add(parent: Element, tag: str, text: str | None = None, **attributes: float | str) -> Element:
    spelled = {key.replace("_", "-"): it if isinstance(it, str) else f"{it:.5g}" for key, it in attributes.items()}
    child = SubElement(parent, tag, spelled)
    child.text = text
    return child


def draw(speeds: dict[str, float], caption: str) -> str:
    """`speeds` is by `group/Name`. The axis is logarithmic, so a loss looks as large as the gain that undoes it."""
    groups: dict[str, dict[str, float]] = {}
    for name, speed in speeds.items():
        groups.setdefault(name.partition("/")[0], {})[name] = speed
    least = math.floor(math.log2(min([0.5, *speeds.values()])))
    most = math.ceil(math.log2(max([2, *speeds.values()])))
    bottom = TOP + ROW * len(groups)

    def place(speed: float) -> float:
        return LEFT + (math.log2(speed) - least) / (most - least) * (WIDTH - LEFT - RIGHT)

    svg = Element("svg", {"font-family": "sans-serif", "font-size": "13", "fill": INK})
    svg.attrib |= {"xmlns": "http://www.w3.org/2000/svg", "width": str(WIDTH), "height": str(bottom + 30)}
    add(svg, "rect", width="100%", height="100%", fill="white")
    add(svg, "text", caption, x=10, y=24)
    for tick in (2.0**power for power in range(least, most + 1)):
        add(svg, "line", x1=place(tick), x2=place(tick), y1=TOP - 4, y2=bottom, stroke=INK if tick == 1 else GRID)
        add(svg, "text", f"{tick:g}x", x=place(tick), y=bottom + 18, text_anchor="middle")
    for index, (group, rows) in enumerate(groups.items()):
        mean, middle = geometric_mean(rows.values()), TOP + ROW * (index + 0.5)
        start, end = sorted([place(1), place(mean)])
        add(svg, "text", group, x=10, y=middle + 4)
        add(svg, "text", f"{mean:.2f}x", x=LEFT - 20, y=middle + 4, text_anchor="end", font_weight="bold")
        add(svg, "rect", x=start, y=middle - 9, width=end - start, height=18, fill=FASTER if mean >= 1 else SLOWER)
        for name, speed in rows.items():
            add(add(svg, "circle", cx=place(speed), cy=middle, r=3, opacity=0.7), "title", f"{name}: {speed:.2f}x")
    indent(svg)
    return tostring(svg, encoding="unicode") + "\n"
