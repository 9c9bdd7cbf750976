"""One look for every chart. Colours are CSS variables, so a page changes theme without drawing again."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable

FONT = 'Arial, "Liberation Sans", Helvetica, sans-serif'

# Light and dark. The first six hues are Okabe and Ito's, which stay apart under every common colour blindness.
HUES = [
    ("#0072b2", "#3d96e0"),
    ("#d55e00", "#e8702a"),
    ("#009e73", "#1fb58c"),
    ("#cc79a7", "#e08cc0"),
    ("#e69f00", "#f5c542"),
    ("#56b4e9", "#a5dcff"),
    ("#332288", "#7a5cf0"),
    ("#6b2a12", "#f7ecc9"),
]
_INKS = {
    "ink": ("#1c2330", "#e8ebf2"),
    "soft": ("#556070", "#aab2c2"),
    "faint": ("#939cab", "#7b8496"),
    "grid": ("#e6e9ee", "#343946"),
    "paper": ("#ffffff", "#1e2129"),
}
INK, SOFT, FAINT, GRID, PAPER = (f"var(--tb-chart-{name})" for name in _INKS)
SHAPES = ["circle", "square", "diamond", "triangle-up", "cross", "triangle-right", "triangle-left"]
DASHES = [[6, 4], [2, 3], [9, 3, 2, 3], [12, 5]]

SEQUENTIAL = ["#440154", "#414487", "#2a788e", "#22a884", "#7ad151", "#fde725"]  # viridis
DIVERGING = ["#b34700", "#f0a868", "#eeeeee", "#7db8dd", "#005a94"]


def mixed(first: str, second: str, share: float) -> str:
    pairs = zip(bytes.fromhex(first[1:]), bytes.fromhex(second[1:]), strict=True)
    return "#" + bytes(round(start + (end - start) * share) for start, end in pairs).hex()


def along(ramp: list[str], share: float) -> str:
    position = share * (len(ramp) - 1)
    index = min(int(position), len(ramp) - 2)
    return mixed(ramp[index], ramp[index + 1], position - index)


def ink_on(background: str) -> str:
    red, green, blue = bytes.fromhex(background[1:])
    return "#000000" if 0.299 * red + 0.587 * green + 0.114 * blue > 120 else "#ffffff"


_TINTS = [(mixed(light, "#ffffff", 0.5), mixed(dark, "#1e2129", 0.45)) for light, dark in HUES]
_COLOURS = _INKS | {str(slot): pair for slot, pair in enumerate(HUES + _TINTS)}
SLOTS = len(HUES + _TINTS)


def colour_of(slot: int) -> str:
    return f"var(--tb-chart-{slot % SLOTS})"


def theme_css() -> str:
    light, dark = ("".join(f"--tb-chart-{name}:{pair[side]};" for name, pair in _COLOURS.items()) for side in (0, 1))
    return f':root{{{light}}}\n@media screen{{[data-md-color-scheme="slate"]{{{dark}}}}}\n'


def on_paper(svg: str) -> str:
    """The same picture in the light theme's own colours, for use outside a page."""
    return re.sub(r'(?<==")var\(--tb-chart-(\w+)\)', lambda match: _COLOURS.get(match[1], _INKS["ink"])[0], svg)


def assign_slots(groups: Iterable[Iterable[str]]) -> dict[str, int]:
    """A colour for each name: one that no name drawn beside it has, and of those, the least used so far."""
    beside: defaultdict[str, list[list[str]]] = defaultdict(list)
    for names in map(list, dict.fromkeys(map(tuple, groups))):
        for name in names:
            beside[name].append(names)
    slots: dict[str, int] = {}
    uses: Counter[int] = Counter()
    for name, company in beside.items():
        taken = Counter(slots[other] for other in {other for names in company for other in names} if other in slots)
        slots[name] = min(range(SLOTS), key=lambda slot: (taken[slot], slot >= len(HUES), uses[slot]))
        uses[slots[name]] += 1
    return slots


def slots_for(names: Iterable[str], arms: dict[str, int]) -> dict[str, int]:
    """Arms keep their colours, and other names take those that are left."""
    ordered = list(dict.fromkeys(names))
    free = (slot for slot in range(SLOTS + len(ordered)) if slot not in {arms.get(name) for name in ordered})
    return {name: arms[name] if name in arms else next(free) for name in ordered}
