"""Numbers as a reader sees them."""

NOT_AVAILABLE = "n/a"
_MINUS = "\N{MINUS SIGN}"


def count(value: float) -> str:
    return f"{value:z,.0f}".replace("-", _MINUS)


def decimal(value: float | None, places: int = 3, signed: bool = False) -> str:
    if value is None:
        return NOT_AVAILABLE
    return f"{value:{'+' if signed else ''}z.{places}f}".replace("-", _MINUS)


def percent(value: float | None) -> str:
    if value is None:
        return NOT_AVAILABLE
    if 0.9999 < value < 1:
        return ">99.99%"
    return f"{value:.2%}" if 0 < value < 0.1 or 0.999 < value < 1 else f"{value:.1%}"


def threshold(value: float) -> str:
    return f"{value:.4g}"


def money(value: float | None, signed: bool = False) -> str:
    """Three digits, with k, M or bn. The unit is the data's own."""
    if value is None:
        return NOT_AVAILABLE
    size, unit = float(f"{abs(value):.3g}"), ""
    for limit, name in ((1e9, "bn"), (1e6, "M"), (1e3, "k")):
        if size >= limit:
            size, unit = size / limit, name
            break
    sign = _MINUS if value < 0 else "+" if signed and value > 0 else ""
    return f"{sign}{size:g}{unit}"


def gain(value: float | None) -> str:
    return money(value, signed=True)


def plural(number: float, noun: str) -> str:
    return f"{count(number)} {noun}{'' if round(number) == 1 else 's'}"


def share(value: float) -> str:
    """A round percentage, as on an axis."""
    return f"{100 * value:.3g}%"


def p_value(value: float | None) -> str:
    return "<0.001" if value is not None and value < 0.001 else decimal(value)
