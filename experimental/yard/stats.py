"""The statistics of "Evaluating Fuzz Testing" (Klees et al.), and how figures are written."""
import math
from itertools import accumulate
from statistics import geometric_mean, median
from typing import Sequence

Values = Sequence[float]
Pairs = Sequence[tuple[Values, Values]]  # Ours and theirs, for each program.
MISSING = "-"


def mann_whitney_p(ours: Values, theirs: Values) -> float:
    """Two-sided, and exact for small samples without ties."""
    from scipy.stats import mannwhitneyu  # Slow to load, and short runs never need it.
    return float(mannwhitneyu(ours, theirs, alternative="two-sided").pvalue)


def a12(ours: Values, theirs: Values) -> float:
    """The chance that one of our trials has a greater value than one of theirs."""
    return sum((a > b) + (a == b) / 2 for a in ours for b in theirs) / (len(ours) * len(theirs))


def greatest_fall(values: Values) -> float:
    """From any value to a later one."""
    peaks: list[float] = list(accumulate(values, max))
    return max((peak - x for peak, x in zip(peaks, values)), default=0)


def figure(value: float) -> str:
    if value == math.inf:
        return "never"
    return f"{value:,.0f}" if value >= 100 or value == int(value) else f"{value:.3g}"


def middle(values: Values) -> str:
    return figure(median(values)) if values else MISSING


def spread(values: Values) -> str:
    """The median, then the least and greatest."""
    if len(values) < 2:
        return middle(values)
    return f"{middle(values)} ({figure(min(values))} to {figure(max(values))})"


def finite(values: Values) -> str:
    return f"{sum(map(math.isfinite, values))} of {len(values)}"


def ratio(ours: Values, theirs: Values) -> str:
    if not ours or not theirs or not median(theirs):
        return MISSING
    return f"{median(ours) / median(theirs):.2f}"


def ratios(pairs: Pairs) -> list[float]:
    """Of the medians. A summary that left a program out would mislead, so then there are none."""
    if not all(ours and theirs and median(theirs) for ours, theirs in pairs):
        return []
    return [median(ours) / median(theirs) for ours, theirs in pairs]


def mean_ratio(pairs: Pairs) -> str:
    if not (found := ratios(pairs)):
        return MISSING
    return f"{geometric_mean(found) if all(found) else 0:.2f}"


def span(values: Values, form: str) -> str:
    """The least and the greatest, in that format."""
    if not values:
        return MISSING
    return " to ".join(dict.fromkeys(format(x, form) for x in (min(values), max(values))))


def times(pairs: Pairs) -> str:
    return span(ratios(pairs), ".2f")


def gains(pairs: Pairs) -> str:
    return span([x - 1 for x in ratios(pairs)], "+.1%")


def comparison(ours: Values, theirs: Values) -> list[str]:
    """Cells for the difference of medians, p and A12."""
    if not ours or not theirs:
        return [MISSING] * 3
    p = f"{mann_whitney_p(ours, theirs):.3f}" if min(len(ours), len(theirs)) > 1 else MISSING
    return [f"{median(ours) / median(theirs) - 1:+.1%}", p, f"{a12(ours, theirs):.2f}"]
