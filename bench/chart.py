"""An SVG of zImages' sizes against their cycles. It paints its own background, in the reader's
light or dark scheme, so it is legible on any page.
"""
import math
from collections.abc import Iterator, Sequence
from typing import NamedTuple
from xml.sax.saxutils import escape

WIDTH, HEIGHT = 760, 460
LEFT, RIGHT, TOP, BOTTOM = 96, WIDTH - 24, 64, HEIGHT - 56
LETTER_WIDTH, LETTER_HEIGHT = 8.4, 14  # of a label; generous, since the reader's font is not known
STYLE = """
text { font: 13px sans-serif; fill: #1f2328 } .title, .featured { font-weight: bold }
.title { font-size: 16px } .quiet { fill: #59636e } .page { fill: #ffffff }
.grid { stroke: #e4e8ec } .pair { stroke: #afb8c1 }
.kernel { fill: #59636e } .piggy { fill: #c2255c }
@media (prefers-color-scheme: dark) {
  text { fill: #e6edf3 } .quiet, .kernel { fill: #9ea7b3 } .page { fill: #0d1117 }
  .grid { stroke: #262c36 } .pair { stroke: #59636e } .piggy { fill: #ff7eb0 }
}
"""


class Point(NamedTuple):
    codec: str
    is_piggys: bool
    size: int
    cycles: int


class Box(NamedTuple):
    """Around its centre."""
    x: float
    y: float
    width: float
    height: float

    def overlap(self, other: "Box") -> float:
        across = (self.width + other.width) / 2 - abs(self.x - other.x)
        down = (self.height + other.height) / 2 - abs(self.y - other.y)
        return max(across, 0) * max(down, 0)

    def fits_plot(self) -> bool:
        return (LEFT <= self.x - self.width / 2 and self.x + self.width / 2 <= RIGHT
                and TOP <= self.y - self.height / 2 and self.y + self.height / 2 <= BOTTOM)


class Axes:
    """Size is linear, and cycles are on a log scale."""

    def __init__(self, points: Sequence[Point]) -> None:
        sizes, cycles = [each.size for each in points], [each.cycles for each in points]
        self.smallest, self.largest = min(sizes) - 0.45e6, max(sizes) + 0.55e6
        self.fewest, self.most = min(cycles) / 1.4, max(cycles) * 1.4

    def x(self, size: float) -> float:
        return LEFT + (RIGHT - LEFT) * (size - self.smallest) / (self.largest - self.smallest)

    def y(self, cycles: float) -> float:
        share = math.log(cycles / self.fewest) / math.log(self.most / self.fewest)
        return BOTTOM - (BOTTOM - TOP) * share

    def place(self, point: Point) -> tuple[float, float]:
        return self.x(point.size), self.y(point.cycles)


def text(x: float, y: float, words: str, kind: str, anchor: str = "middle") -> str:
    """`y` is the middle of the line."""
    return (f'<text x="{x:.1f}" y="{y + 4.5:.1f}" class="{kind}" text-anchor="{anchor}">'
            f"{escape(words)}</text>")


def line(start: tuple[float, float], end: tuple[float, float], kind: str) -> str:
    return (f'<line x1="{start[0]:.1f}" y1="{start[1]:.1f}" x2="{end[0]:.1f}" y2="{end[1]:.1f}" '
            f'class="{kind}"/>')


def marker(x: float, y: float, is_piggys: bool, radius: float = 5) -> str:
    """The shapes differ, for readers who cannot tell the colours apart."""
    if is_piggys:
        return f'<circle cx="{x:.1f}" cy="{y:.1f}" r="{radius}" class="piggy"/>'
    return f'<rect x="{x - 4.5:.1f}" y="{y - 4.5:.1f}" width="9" height="9" class="kernel"/>'


def frame(axes: Axes, title: str) -> Iterator[str]:
    yield f'<rect width="{WIDTH}" height="{HEIGHT}" rx="8" class="page"/>'
    yield text(LEFT, 30, title, "title", "start")
    for left, is_piggys, name in ((RIGHT - 190, False, "the kernel's stub"),
                                  (RIGHT - 50, True, "piggy")):
        yield marker(left, 30, is_piggys)
        yield text(left + 11, 30, name, "piggy" if is_piggys else "kernel", "start")
    for megabytes in range(math.ceil(axes.smallest / 1e6), int(axes.largest / 1e6) + 1):
        x = axes.x(megabytes * 1e6)
        yield line((x, TOP), (x, BOTTOM), "grid")
        yield text(x, BOTTOM + 14, f"{megabytes} MB", "quiet")
    for millions in (digit * 10**power for power in range(5) for digit in (1, 2, 5)):
        if axes.fewest <= millions * 1e6 <= axes.most:
            y = axes.y(millions * 1e6)
            yield line((LEFT, y), (RIGHT, y), "grid")
            yield text(LEFT - 8, y, f"{millions:,} M", "quiet", "end")
    yield text((LEFT + RIGHT) / 2, HEIGHT - 18, "Size of the zImage", "quiet")
    caption = text(-(TOP + BOTTOM) / 2, 18, "Modelled cycles to unpack (log scale)", "quiet")
    yield f'<g transform="rotate(-90)">{caption}</g>'


def dots_along(start: tuple[float, float], end: tuple[float, float]) -> Iterator[Box]:
    for step in range(21):
        x, y = (one + (other - one) * step / 20 for one, other in zip(start, end))
        yield Box(x, y, 2, 2)


def place_label(mark: Box, words: str, taken: Sequence[Box]) -> Box:
    """The first side of the mark that is free, or else the one that covers least."""
    width = LETTER_WIDTH * len(words)
    across, down = (mark.width + width) / 2 + 1, (mark.height + LETTER_HEIGHT) / 2 + 1
    sides = (Box(mark.x + right * across, mark.y + below * down, width, LETTER_HEIGHT)
             for right, below in ((1, 0), (-1, 0), (0, 1), (0, -1), (1, 1), (1, -1), (-1, 1)))
    return min(filter(Box.fits_plot, sides), key=lambda side: sum(map(side.overlap, taken)))


def chart(points: Sequence[Point], title: str, featured: str) -> str:
    """A line joins the two stubs of a codec, and the featured codec stands out."""
    axes = Axes(points)
    parts = list(frame(axes, title))
    marks = {point: Box(*axes.place(point), *[20 if point.codec == featured else 14] * 2)
             for point in points}
    taken = list(marks.values())
    kernels = {point.codec: point for point in points if not point.is_piggys}
    for point in points:
        if point.is_piggys and point.codec in kernels:
            ends = axes.place(kernels[point.codec]), axes.place(point)
            parts.append(line(*ends, "pair"))
            taken += dots_along(*ends)
    for point, mark in marks.items():
        kind = "piggy" if point.is_piggys else "kernel"
        is_featured = point.codec == featured
        label = place_label(mark, point.codec, taken)
        taken.append(label)
        parts.append(marker(mark.x, mark.y, point.is_piggys, 8 if is_featured else 5))
        parts.append(text(label.x, label.y, point.codec, kind + " featured" * is_featured))

    figures = "; ".join(f"{'piggy' if each.is_piggys else 'kernel'} {each.codec}: {each.size:,} "
                        f"bytes, {each.cycles / 1e6:,.0f} M cycles" for each in points)
    return "\n".join([f'<svg xmlns="http://www.w3.org/2000/svg" width="{WIDTH}" height="{HEIGHT}" '
                      f'viewBox="0 0 {WIDTH} {HEIGHT}" role="img">',
                      f"<title>{escape(title)}</title>", f"<desc>{figures}</desc>",
                      f"<style>{STYLE}</style>", *parts, "</svg>\n"])
