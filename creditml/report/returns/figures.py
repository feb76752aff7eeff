"""The numbers of a return report, as a reader sees them."""

from creditml.report import formats


def signed_percent(value: float | None, places: int = 2) -> str:
    if value is None:
        return formats.NOT_AVAILABLE
    return formats.decimal(100 * value, places, signed=True) + "%"


def yearly(value: float | None) -> str:
    return signed_percent(value, 1)


def chance(p_value: float | None) -> str:
    return "<0.001" if p_value is not None and p_value < 0.001 else formats.decimal(p_value)


def basis_points(share: float | None) -> str:
    return formats.NOT_AVAILABLE if share is None else f"{1e4 * share:,.0f} bp"
