"""A network as an SVG picture: sensors on the left, outputs on the right, hidden nodes between them by depth."""

from statistics import fmean

from playout.learn.neat.network import Link, Network
from playout.snake.pages import render
from playout.snake.sensors import PER_TURN, SENSOR_NAMES, TURN_NAMES

_LEFT, _RIGHT, _WIDTH = 132, 372, 450
_TOP, _ROW, _GROUP_GAP, _LEGEND = 24, 22, 16, 62
_WIDEST_LINK = 6

Point = tuple[float, float]


def network_svg(network: Network) -> str:
    """Leaves out the nodes that no output depends on."""
    places = _places(network)
    links = [link for node in network.order for link in network.incoming[node]]
    heaviest = max((abs(link.weight) for link in links), default=0) or 1
    names = {-1 - slot: name for slot, name in enumerate(SENSOR_NAMES)} | dict(enumerate(TURN_NAMES))
    names |= {node: f"h{number}" for number, node in enumerate((n for n in network.order if n not in names), 1)}
    linked = {link.source for link in links}
    return render(
        "network.svg",
        width=_WIDTH,
        height=max(y for _, y in places.values()) + _LEGEND,
        heaviest=heaviest,
        links=[
            {
                "path": _curve(places[link.source], places[link.target], _closes_loop(network, link)),
                "width": round(0.5 + (_WIDEST_LINK - 0.5) * abs(link.weight) / heaviest, 2),
                "weight": link.weight,
                "source": names[link.source],
                "target": names[link.target],
            }
            for link in links
        ],
        nodes=[
            {
                "x": x,
                "y": y,
                "name": names[node],
                "kind": "sensor" if node < 0 else "output" if node < network.outputs else "hidden",
                "unused": node < 0 and node not in linked,
                "bias": network.biases.get(node),
            }
            for node, (x, y) in places.items()
        ],
    )


def _places(network: Network) -> dict[int, Point]:
    heights = [_TOP + slot * _ROW + slot // PER_TURN * _GROUP_GAP for slot in range(network.inputs)]
    places: dict[int, Point] = {-1 - slot: (_LEFT, y) for slot, y in enumerate(heights)}
    for turn in range(network.outputs):
        places[turn] = _RIGHT, fmean(heights[turn * PER_TURN : (turn + 1) * PER_TURN])
    depths: dict[int, int] = {}
    for node in network.order:
        if node >= network.outputs:
            depths[node] = 1 + max((depths.get(link.source, 0) for link in network.incoming[node]), default=0)
    for node, depth in depths.items():
        x = round(_LEFT + (_RIGHT - _LEFT) * depth / (max(depths.values()) + 1))
        sources = [places[link.source][1] for link in network.incoming[node] if link.source in places]
        y = round(fmean(sources or heights))
        for taken in sorted(other_y for other_x, other_y in places.values() if other_x == x):
            while abs(y - taken) < 1.5 * _ROW:
                y += _ROW
        places[node] = x, y
    return places


def _closes_loop(network: Network, link: Link) -> bool:
    return link.source >= 0 and network.order.index(link.source) >= network.order.index(link.target)


def _curve(start: Point, end: Point, arched: bool) -> str:
    (x, y), (end_x, end_y) = start, end
    if arched:
        return f"M{x},{y} C{x + 30},{y - 45} {end_x - 30},{end_y - 45} {end_x},{end_y}"
    middle = (x + end_x) / 2
    return f"M{x},{y} C{middle},{y} {middle},{end_y} {end_x},{end_y}"
