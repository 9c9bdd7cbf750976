"""How wide text is, and where it breaks. The widths err on the wide side of Arial's, so no font is needed."""

import re
import unicodedata
from functools import lru_cache

SIZE = 12
LINE = 14
_EMS = {
    **dict.fromkeys("ijl.,:;!|'I ft/[]", 0.29),
    **dict.fromkeys("r-()", 0.34),
    **dict.fromkeys("mwMW@%…—", 1.02),
}
_PIECE = re.compile(r"[^\s/_-]*[/_-]*\s*")


@lru_cache(maxsize=4096)
def width_of(text: str, size: float = SIZE) -> float:
    return size * sum(_EMS.get(letter) or _em(letter) for letter in text)


def _em(letter: str) -> float:
    if letter.isascii():
        return 0.78 if letter.isupper() or letter == "&" else 0.59 if letter in "+=<>~^" else 0.56
    if unicodedata.east_asian_width(letter) in "WF":
        return 1.3 if unicodedata.category(letter) == "So" else 1.02
    return 0.95 if letter.isupper() else 0.75


def wrap(text: str, width: float, size: float = SIZE) -> list[str]:
    """Breaks after spaces, hyphens, slashes and underscores, and inside a word that is too long for any line."""
    lines, used = [""], 0.0
    for piece in _PIECE.findall(" ".join(text.split())):
        for part in [piece] if width_of(piece.rstrip(), size) <= width else piece:
            if used and part.strip() and used + width_of(part.rstrip(), size) > width:
                lines.append("")
                used = 0
            lines[-1] += part
            used += width_of(part, size)
    return [line.strip() for line in lines]


def fits(text: str, width: float, lines: int) -> bool:
    """Whether it wraps into so many lines without breaking a word."""
    whole = all(width_of(piece.rstrip()) <= width for piece in _PIECE.findall(text))
    return whole and len(wrap(text, width)) <= lines
