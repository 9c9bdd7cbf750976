"""Text, times and quantities as a reader wants them."""

import html
import re
from datetime import UTC, datetime

from trialbook.records.kinds import parse_time
from trialbook.stats.wording import readable

_SENTENCE_END = re.compile(r"(?<=[.!?])(?<!e\.g\.)(?<!i\.e\.)(?<!vs\.)\s+(?=[A-Z(\"“])|(?<=[。！？])")
_PARAGRAPH_LENGTH = 420
_UNREAD = re.compile(
    r"<(script|style|svg|template)\b.*?</\1>|<!--.*?-->|<a class=\"headerlink\".*?</a>", re.DOTALL | re.IGNORECASE
)
_INLINE_TAG = re.compile(r"</?(?:a|abbr|b|code|data|em|i|mark|span|strong|sub|sup)\b[^>]*>")
_TAG = re.compile(r"<[^>]*>")


def shorten(text: str, limit: int = 260) -> str:
    """The whole sentences that fit within the limit, or failing that the whole words."""
    if len(text) <= limit:
        return text
    ends = [match.start() for match in _SENTENCE_END.finditer(text, 0, limit + 2)]
    if ends and ends[-1] > limit // 3:
        return text[: ends[-1]]
    space = text.rfind(" ", limit // 2, limit)
    return text[: space if space > 0 else limit].rstrip(",;: ") + "…"


def paragraphs(text: str) -> list[str]:
    """The author's paragraphs, with any wall of text broken between sentences."""
    found = []
    for block in re.split(r"\n\s*\n", text):
        start = 0
        if len(block) > 1.5 * _PARAGRAPH_LENGTH:
            for end in _SENTENCE_END.finditer(block):
                if end.start() - start >= _PARAGRAPH_LENGTH and len(block) - end.end() > _PARAGRAPH_LENGTH // 3:
                    found.append(block[start : end.start()])
                    start = end.end()
        found.append(block[start:])
    return found


def text_of(markup: str) -> str:
    """What a reader sees of some HTML."""
    return " ".join(html.unescape(_TAG.sub(" ", _INLINE_TAG.sub("", _UNREAD.sub(" ", markup)))).split())


def words(term: str) -> str:
    """A term of the format, such as not-supported-as-tested, in words."""
    return term if term == "held-out" else term.replace("-", " ")


def times(count: int) -> str:
    return {1: "once", 2: "twice"}.get(count, f"{count:,} times")


def day(moment: str | datetime) -> str:
    utc = _utc(moment)
    return f"{utc.day} {_MONTHS[utc.month - 1]} {utc.year}"


def minute(moment: str | datetime) -> str:
    utc = _utc(moment)
    return f"{day(utc)}, {utc.hour:02}:{utc.minute:02} UTC"


_MONTHS = ("Jan", "Feb", "Mar", "Apr", "May", "Jun", "Jul", "Aug", "Sep", "Oct", "Nov", "Dec")  # in any locale


def _utc(moment: str | datetime) -> datetime:
    return (parse_time(moment) if isinstance(moment, str) else moment).astimezone(UTC)


def duration(seconds: float) -> str:
    if seconds < 60:
        return f"{readable(float(f'{seconds:.3g}'))} s"
    minutes, rest = divmod(round(seconds), 60)
    parts = ((minutes, "min"), (rest, "s")) if minutes < 60 else ((minutes // 60, "h"), (minutes % 60, "min"))
    return " ".join(f"{count:,} {unit}" for count, unit in parts if count)


def size(count: int) -> str:
    for power, unit in ((40, "TiB"), (30, "GiB"), (20, "MiB"), (10, "KiB")):
        if count >= 2**power:
            return f"{count / 2**power:,.1f} {unit}"
    return f"{count} bytes"
