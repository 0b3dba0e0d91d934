"""Draws how far seriesfs is ahead of the best peer: a line per job, a panel per shape."""

import math
from xml.sax.saxutils import escape

LABEL_WIDTH = 250
PANEL_WIDTH = 170
PANEL_GAP = 24
PANELS_ACROSS = 4
LINE_HEIGHT = 22
HEADING_HEIGHT = 60
LEAST, MOST = 1 / 8, 32  # Bars stop here; their labels do not.
AHEAD, BEHIND, INK, GRID = "#2a6fb0", "#d9722b", "#222", "#ddd"


def text(x: float, y: float, words: str, style: str = "") -> str:
    return f'<text x="{x:.1f}" y="{y:.1f}" {style}>{escape(words)}</text>'


def position(ratio: float) -> float:
    return PANEL_WIDTH * math.log(min(max(ratio, LEAST), MOST) / LEAST, MOST / LEAST)


def bar(ratio: float, top: float) -> list[str]:
    """A bar from 1x, with its label on the free side."""
    left, right = sorted([position(1), position(ratio)])
    label = f"{ratio:.0f}x" if ratio >= 9.95 else f"{ratio:.2g}x"
    ahead = ratio >= 1
    return [
        f'<rect x="{left:.1f}" y="{top + 4}" width="{right - left:.1f}" '
        f'height="{LINE_HEIGHT - 8}" fill="{AHEAD if ahead else BEHIND}"/>',
        text(position(1) + (-5 if ahead else 5), top + 15, label,
             'text-anchor="end"' if ahead else ""),
    ]


def panel(title: str, ratios: dict[str, float], jobs: list[str]) -> list[str]:
    bottom = len(jobs) * LINE_HEIGHT
    marks = [text(position(1), -8, title, 'font-weight="bold" text-anchor="middle"')]
    for tick in [1, 2, 4, 16]:
        marks.append(f'<path d="M{position(tick):.1f} 0V{bottom}" '
                     f'stroke="{INK if tick == 1 else GRID}"/>')
        marks.append(text(position(tick), bottom + 13, f"{tick}x",
                          'text-anchor="middle" font-size="10"'))
    for job, ratio in ratios.items():
        marks += bar(ratio, jobs.index(job) * LINE_HEIGHT)
    return marks


def draw(panels: dict[str, dict[str, float]]) -> str:
    jobs = list(dict.fromkeys(job for ratios in panels.values() for job in ratios))
    band_height = len(jobs) * LINE_HEIGHT + HEADING_HEIGHT
    width = LABEL_WIDTH + PANELS_ACROSS * (PANEL_WIDTH + PANEL_GAP)
    height = 40 + math.ceil(len(panels) / PANELS_ACROSS) * band_height

    marks = [text(10, 22, "How many times faster or smaller seriesfs is than the best peer "
                  "(logarithmic; left of the line, a peer wins)", 'font-size="14"')]
    for number, (title, ratios) in enumerate(panels.items()):
        band, across = divmod(number, PANELS_ACROSS)
        left, top = LABEL_WIDTH + across * (PANEL_WIDTH + PANEL_GAP), 64 + band * band_height
        if across == 0:
            marks += [text(10, top + line * LINE_HEIGHT + 15, job) for line, job in enumerate(jobs)]
        marks += [f'<g transform="translate({left} {top})">', *panel(title, ratios, jobs), "</g>"]
    return "\n".join([
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{height}" '
        f'viewBox="0 0 {width} {height}" font-family="sans-serif" font-size="12" fill="{INK}">',
        '<rect width="100%" height="100%" fill="white"/>', *marks, "</svg>\n"])
