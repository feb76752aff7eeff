"""The geometry of line, scatter and bar charts. Templates draw them, so text stays text."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

Values = Sequence[float | None]


class Axis(NamedTuple):
    title: str
    low: float
    high: float
    ticks: list[tuple[float, str]]

    def share(self, value: float) -> float:
        """How far along the axis a value lies."""
        return (value - self.low) / (self.high - self.low)


class Series(NamedTuple):
    name: str
    style: str  # A CSS class, the same for one model in every chart.
    x: Sequence[float]
    y: Values
    low: Values = ()
    high: Values = ()
    dots: bool = False  # Marks each point, and draws the limits as whiskers in place of a band.
    joined: bool = True  # Without it, the points stand alone.
    labels: Sequence[str] = ()  # One beside each point.


def scatter(
    name: str, style: str, x: Sequence[float], y: Values, labels: Sequence[str] = ()
) -> Series:
    return Series(name, style, x, y, dots=True, joined=False, labels=labels)


class Bar(NamedTuple):
    label: str
    value: float
    text: str  # The value as a reader sees it.
    style: str = "model-0"


class Bars(NamedTuple):
    """Level bars from zero, to either side."""

    title: str
    caption: str
    bars: list[Bar]

    def extent(self, bar: Bar) -> tuple[float, float]:
        """Where a bar starts and how long it is, in per cent of the width."""
        values = [0.0, *(one.value for one in self.bars)]
        scale = 100 / (max(values) - min(values) or 1)
        start = min(bar.value, 0) - min(values)
        return round(start * scale, 1), round(abs(bar.value) * scale, 1)


@dataclass(frozen=True)
class Plot:
    title: str
    caption: str
    x: Axis
    y: Axis
    series: list[Series]

    width, height = 480, 320
    left, right, top, bottom = 62, 456, 10, 274

    def across(self, value: float) -> float:
        return round(self.left + self.x.share(value) * (self.right - self.left), 1)

    def up(self, value: float) -> float:
        return round(self.bottom - self.y.share(value) * (self.bottom - self.top), 1)

    def points(self, xs: Sequence[float], ys: Values) -> list[tuple[float, float]]:
        return [(self.across(x), self.up(y)) for x, y in zip(xs, ys, strict=False) if y is not None]

    def labelled(self, series: Series) -> list[tuple[float, float, str]]:
        places = zip(series.x, series.y, series.labels, strict=False)
        return [(self.across(x), self.up(y), label) for x, y, label in places if y is not None]

    def line(self, series: Series) -> str:
        return _path(self.points(series.x, series.y))

    def spread(self, series: Series) -> str:
        """The path of the limits."""
        lows, highs = self.points(series.x, series.low), self.points(series.x, series.high)
        if series.dots:
            return "".join(_path([low, high]) for low, high in zip(lows, highs, strict=True))
        return _path(lows + highs[::-1])


def number_axis(title: str, values: Values, show: Callable[[float], str]) -> Axis:
    """An axis with round ticks that covers the values."""
    present = [value for value in values if value is not None] or [0.0]
    low, high = min(present), max(present)
    span = high - low if high - low > 1e-9 * abs(high) else abs(high) or 1.0
    unit = 10.0 ** math.floor(math.log10(span / 6))
    step = next(unit * factor for factor in (1, 2, 5, 10) if span / (unit * factor) <= 6)
    first = math.floor(low / step + 1e-9)
    last = math.ceil(high / step - 1e-9)
    if first == last:  # One value. Widen towards zero, so that a share stays within 100%.
        first, last = (first - 1, last) if last > 0 else (first, last + 1)
    ticks = [(number * step, show(number * step)) for number in range(first, last + 1)]
    return Axis(title, first * step, last * step, ticks)


def label_axis(title: str, labels: list[str]) -> Axis:
    """An axis with the labels at 0, 1, ..., of which as many are shown as fit."""
    every = math.ceil(len(labels) * max(4, *map(len, labels)) / 42)
    ticks = [(float(place), label) for place, label in enumerate(labels)][::every]
    return Axis(title, -0.5, len(labels) - 0.5, ticks)


def _path(points: list[tuple[float, float]]) -> str:
    return "".join(f"{'L' if place else 'M'}{x} {y}" for place, (x, y) in enumerate(points))
