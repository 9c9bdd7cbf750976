"""The file that holds a trained network."""

from pathlib import Path
from typing import Any, NamedTuple

from playout.learn.neat.network import Network
from playout.snake.board import Board
from playout.snake.rules import RULES_VERSION, TURNS
from playout.snake.sensors import SENSOR_NAMES, SENSORS
from trialbook import files
from trialbook.errors import UserError
from trialbook.records.schema import schema_faults

FORMAT = "playout-snake-network-v1"  # a change to what a sensor reads needs a new version too
MAX_NODES, MAX_LINKS, MAX_WEIGHT = 2_000, 20_000, 1e6
MAX_BYTES = 4 * 2**20  # the largest network takes half of this


def _object(**properties: Any) -> dict[str, Any]:
    return {"type": "object", "required": list(properties), "properties": properties}


def _array(most: int, item: dict[str, Any]) -> dict[str, Any]:
    """The items of an array that is too long are not looked at, which would take minutes."""
    return {"type": "array", "maxItems": most, "if": {"maxItems": most}, "then": {"items": item}}


_WEIGHT = {"type": "number", "minimum": -MAX_WEIGHT, "maximum": MAX_WEIGHT}
_ID = {"type": "integer"}
_SCHEMA = _object(
    board={"type": "string"},
    sensors={"const": list(SENSOR_NAMES)},
    network=_object(
        inputs={"const": SENSORS},
        outputs={"const": TURNS},
        nodes=_array(MAX_NODES, _object(id=_ID | {"minimum": 0}, bias=_WEIGHT)),
        links=_array(MAX_LINKS, _object(**{"from": _ID}, to=_ID, weight=_WEIGHT)),
    ),
)


class Saved(NamedTuple):
    network: Network
    board: Board  # that it was picked on. It can play on any


def read_network(path: Path) -> Saved:
    if path.is_file() and path.stat().st_size > MAX_BYTES:
        raise UserError(f"{path}: a network's file is at most {MAX_BYTES // 2**20} MB.")
    content = files.read_json(path)
    if not isinstance(content, dict) or content.get("format") != FORMAT:
        raise UserError(f"{path}: expected a network in the format {FORMAT}, as `playout snake train` keeps it.")
    if faults := schema_faults(content, _SCHEMA):
        raise UserError(f"{path}: {faults[0][0]}: {faults[0][1]}")
    try:
        return Saved(Network.from_data(content["network"]), Board.parse(content["board"]))
    except ValueError as error:
        raise UserError(f"{path}: {error}") from error


def write_network(path: Path, saved: Saved, about: dict[str, Any]) -> None:
    header = {"format": FORMAT, "rulesVersion": RULES_VERSION, "board": str(saved.board)}
    files.write_json(path, header | about | {"sensors": SENSOR_NAMES, "network": saved.network.data()})
