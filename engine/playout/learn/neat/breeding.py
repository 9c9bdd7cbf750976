"""NEAT's settings. Light to import, so that `--help` can list them."""

from dataclasses import dataclass, field, fields
from typing import Any


def _setting(default: float, least: float, most: float, meaning: str) -> Any:
    return field(default=default, metadata={"range": (least, most), "meaning": meaning})


@dataclass(frozen=True)
class Breeding:
    add_link: float = _setting(0.04, 0, 1, "chance that a child gains a link")
    delete_link: float = _setting(0.03, 0, 1, "chance that it loses one")
    add_node: float = _setting(0.01, 0, 1, "chance that a new node splits a link")
    delete_node: float = _setting(0.01, 0, 1, "chance that a hidden node goes")
    weight_change: float = _setting(0.3, 0, 1, "chance that a weight or bias takes a step")
    weight_step: float = _setting(0.1, 0, 8, "standard deviation of that step")
    weight_replace: float = _setting(0.003, 0, 1, "chance that it is drawn anew")
    bias_scale: float = _setting(0.05, 0, 8, "size of biases and their steps, beside weights")
    survivors: float = _setting(0.3, 0, 1, "share of each species that breeds")
    species: int = _setting(6, 1, 1000, "number of species to aim at, at most one for ten genomes")
    stale_after: int = _setting(20, 1, 10**6, "generations without a record that end all but the best two species")
    threshold: float = _setting(0.6, 0, 100, "distance between species at the start")
    threshold_floor: float = _setting(0.02, 0.001, 100, "least that this distance is steered to")


SETTINGS = {setting.name: setting for setting in fields(Breeding)}


def parse_setting(text: str) -> tuple[str, float]:
    """Reads `NAME=VALUE`, or raises ValueError."""
    name, _, value = text.partition("=")
    setting = SETTINGS.get(name.strip().replace("-", "_"))
    if setting is None:
        raise ValueError(f"there is no setting {name!r}. The settings are {', '.join(SETTINGS)}")
    least, most = setting.metadata["range"]
    whole = setting.type is int
    wrong = ValueError(f"{setting.name} must be a {'whole ' * whole}number from {least} to {most}, not {value!r}")
    try:
        number = int(value) if whole else float(value)
    except ValueError as error:
        raise wrong from error
    if not least <= number <= most:
        raise wrong
    return setting.name, number
