"""HTML for notebooks: a chart above the command's own report. It has no scripts, and suits light and dark pages."""

from collections.abc import Mapping, Sequence
from html import escape

COLOURS = ("#4477aa", "#ee7733")
WIDTH = 640
MOST_BARS = 8


def figure(chart: str, text: str) -> str:
    return f"<div>{chart}<pre>{escape(text)}</pre></div>"


def _svg(height: float, parts: Sequence[str]) -> str:
    return (
        f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {WIDTH} {height}" width="{WIDTH}" '
        f'style="max-width:100%" font-family="sans-serif" font-size="12" fill="currentColor">{"".join(parts)}</svg>'
    )


def _label(x: float, y: float, text: str, anchor: str = "start", colour: str = "currentColor") -> str:
    return f'<text x="{x:.1f}" y="{y:.1f}" text-anchor="{anchor}" fill="{colour}">{escape(text)}</text>'


def _duration(nanoseconds: float) -> str:
    for unit, size in (("s", 1e9), ("ms", 1e6), ("us", 1e3)):
        if nanoseconds >= size:
            return f"{nanoseconds / size:.4g} {unit}"
    return f"{nanoseconds:.0f} ns"


def _legend(names: Sequence[str]) -> list[str]:
    return [_label(WIDTH - 60 * (len(names) - at), 12, name, colour=COLOURS[at]) for at, name in enumerate(names)]


def bars(rows: Sequence[tuple[str, Sequence[float]]], series: Sequence[str] = ()) -> str:
    """The first few rows, each a name with its nanoseconds in one or two series."""
    left, longest_bar, thickness = 250, 310, 13
    rows = rows[:MOST_BARS]
    longest = max((time for _, times in rows for time in times), default=0)
    if longest <= 0:
        return ""
    parts, top = _legend(series), 20
    for name, times in rows:
        parts.append(_label(left - 6, top + 11, name if len(name) <= 36 else name[:33] + "...", "end"))
        for time, colour in zip(times, COLOURS, strict=False):
            length = longest_bar * time / longest
            parts.append(f'<rect x="{left}" y="{top}" width="{length:.1f}" height="{thickness}" fill="{colour}"/>')
            parts.append(_label(left + length + 4, top + 11, _duration(time)))
            top += thickness + 1
        top += 6
    return _svg(top, parts)


def curves(lines: Mapping[str, Sequence[tuple[int, int]]], target: int | None) -> str:
    """One or two lines of nanoseconds against SMs."""
    left, right, top, bottom = 70, WIDTH - 30, 24, 230
    most_sms = max(sms for line in lines.values() for sms, _ in line)
    longest = max(1, target or 0, *(time for line in lines.values() for _, time in line))

    def x(sms: float) -> float:
        return left + (right - left) * sms / most_sms

    def y(time: float) -> float:
        return bottom - (bottom - top) * time / longest

    parts = [*_legend(list(lines)), f'<path d="M{left} {top}V{bottom}H{right}" fill="none" stroke="currentColor"/>']
    for quarter in range(1, 5):
        sms, time = most_sms * quarter // 4, longest * quarter / 4
        parts.append(_label(x(sms), bottom + 16, f"{sms} SMs", "middle"))
        parts.append(_label(left - 6, y(time) + 4, _duration(time), "end"))
    if target is not None:
        parts.append(f'<path d="M{left} {y(target):.1f}H{right}" stroke="currentColor" stroke-dasharray="4"/>')
        parts.append(_label(left + 6, y(target) - 4, "target"))
    for line, colour in zip(lines.values(), COLOURS, strict=False):
        points = " ".join(f"{x(sms):.1f},{y(time):.1f}" for sms, time in line)
        parts.append(f'<polyline points="{points}" fill="none" stroke="{colour}" stroke-width="2"/>')
    return _svg(bottom + 24, parts)
