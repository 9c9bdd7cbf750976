"""The search index, as small scripts: a page opened from disk can load those, and cannot fetch anything else.

Terms are sorted and cut into shards, so a word or a prefix needs one or two of them. The texts, for snippets, are cut
likewise. `assets/search.js` reads both, and must split and fold text exactly as this module does.
"""

import json
import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Iterator

_SHARD_BYTES = 24_000
_UNSPACED = "\u3005\u3040-\u30fa\u30fc-\u30ff\u3400-\u4dbf\u4e00-\u9fff\uac00-\ud7af\U00020000-\U0002fa1f"
_TOKEN = re.compile(f"([{_UNSPACED}]+)|([^\\W_{_UNSPACED}]+)")
_ASCII_WORDS = bytes(code if code > 127 or chr(code).isalnum() else ord(" ") for code in range(256)).lower()
_ACCENTS = re.compile("[\u0300-\u036f]")
# Letters that Unicode does not take apart into a plain letter and an accent.
_LETTERS = {"ß": "ss", "æ": "ae", "œ": "oe", "ø": "o", "đ": "d", "ł": "l", "ı": "i", "ς": "σ"}
_LETTER = re.compile(f"[{''.join(_LETTERS)}]")


def terms_of(text: str) -> set[str]:
    """Words without case or accents. Scripts that have no spaces give each pair of characters, and the last one."""
    # Most words are ASCII, and bytes are split many times faster than a pattern would.
    words = set(text.encode(errors="replace").translate(_ASCII_WORDS).decode().split())
    found = set(filter(str.isascii, words))
    rest = " ".join(words - found)
    plain = unicodedata.normalize("NFC", _ACCENTS.sub("", unicodedata.normalize("NFKD", rest).lower()))
    for unspaced, word in set(_TOKEN.findall(_LETTER.sub(lambda match: _LETTERS[match[0]], plain))):
        found.update([word] if word else (unspaced[index : index + 2] for index in range(len(unspaced))))
    return found


class SearchIndex:
    def __init__(self) -> None:
        self._texts: list[str] = []
        self._kinds: list[str] = []
        self._postings: defaultdict[str, list[int]] = defaultdict(list)  # twice the document's number, +1 for a title

    def add(self, kind: str, url: str, title: str, text: str, record_id: str = "") -> None:
        """Among equal matches, what was added later comes first."""
        posting = 2 * len(self._texts)
        self._kinds.append(kind)
        self._texts.append(_compact([url, title, text, record_id]))
        prominent = terms_of(f"{title} {record_id}")
        if record_id:
            prominent |= {f"#{record_id.lower()}", f"#{record_id[-8:]}"}
        for term in prominent:
            self._postings[term].append(posting + 1)
        for term in terms_of(text) - prominent:
            self._postings[term].append(posting)

    def files(self) -> Iterator[tuple[str, str]]:
        """Each script's name and text."""
        # JavaScript compares strings by UTF-16 code units.
        terms = sorted(self._postings, key=lambda term: term.encode("utf-16-be"))
        term_starts, text_starts = [], []
        for number, (start, shard) in enumerate(_shards(_compact([term, self._postings[term]]) for term in terms)):
            term_starts.append(terms[start])
            yield _script(f"terms-{number}", shard)
        for number, (start, shard) in enumerate(_shards(self._texts)):
            text_starts.append(start)
            yield _script(f"texts-{number}", shard)
        kinds = {kind: chr(ord("a") + number) for number, kind in enumerate(dict.fromkeys(self._kinds))}
        manifest = {
            "termStarts": term_starts,
            "textStarts": text_starts,
            "kindNames": {letter: kind for kind, letter in kinds.items()},
            "kinds": "".join(kinds[kind] for kind in self._kinds),
            "unspaced": _UNSPACED,
            "letters": _LETTERS,
        }
        yield _script("manifest", _compact(manifest))


_compact = json.JSONEncoder(separators=(",", ":")).encode


def _shards(items: Iterable[str]) -> Iterator[tuple[int, str]]:
    """Runs of JSON values as JSON lists, each with the position of its first."""
    shard: list[str] = []
    start = length = 0
    for item in items:
        if shard and length + len(item) > _SHARD_BYTES:
            yield start, f"[{','.join(shard)}]"
            shard, start, length = [], start + len(shard), 0
        shard.append(item)
        length += len(item)
    if shard:
        yield start, f"[{','.join(shard)}]"


def _script(name: str, value: str) -> tuple[str, str]:
    return f"{name}.js", f'trialbookSearch("{name}",{value})\n'
