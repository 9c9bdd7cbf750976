"""A network of any shape, as data and as arrays for compiled code.

Inputs are numbered -1, -2, ..., outputs 0, 1, ..., and hidden nodes from there up, as in neat-python. A node gives
softsign(bias + weighted sum), which takes only exactly rounded arithmetic, so every machine plays the same game.
Nodes are worked out in a fixed order, sources first. A link that closes a loop carries the value of the step before.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from playout.compiled import inline

NODE = np.dtype([("slot", np.uint32), ("links", np.uint32), ("bias", np.float64)])
LINK = np.dtype([("slot", np.uint64), ("weight", np.float64)])


class Link(NamedTuple):
    source: int
    target: int
    weight: float


@dataclass(frozen=True)
class Network:
    inputs: int
    outputs: int
    biases: dict[int, float]  # of each output and hidden node
    links: list[Link]

    @classmethod
    def from_data(cls, data: dict[str, Any]) -> "Network":
        """Raises ValueError for a link or an output without its node."""
        biases = {int(node["id"]): float(node["bias"]) for node in data["nodes"]}
        links = [Link(int(link["from"]), int(link["to"]), float(link["weight"])) for link in data["links"]]
        network = cls(int(data["inputs"]), int(data["outputs"]), biases, links)
        if len(biases) < len(data["nodes"]):
            raise ValueError("two nodes have the same id")
        sources = (link.source for link in links if not -network.inputs <= link.source < 0)
        if missing := {*range(network.outputs), *sources, *(link.target for link in links)} - biases.keys():
            raise ValueError(f"there is no node {min(missing)}")
        return network

    def data(self) -> dict[str, Any]:
        return {
            "inputs": self.inputs,
            "outputs": self.outputs,
            "nodes": [{"id": node, "bias": bias} for node, bias in self.biases.items()],
            "links": [{"from": source, "to": target, "weight": weight} for source, target, weight in self.links],
        }

    @property
    def size(self) -> tuple[int, int]:
        """Nodes, inputs included, and links."""
        return self.inputs + len(self.biases), len(self.links)

    @cached_property
    def incoming(self) -> dict[int, list[Link]]:
        links: dict[int, list[Link]] = {node: [] for node in self.biases}
        for link in self.links:
            links[link.target].append(link)
        return links

    @cached_property
    def order(self) -> list[int]:
        """The nodes that the outputs depend on, in the order in which they are worked out."""
        order: list[int] = []
        seen: set[int] = set()
        path: list[tuple[int, Iterator[int]]] = [(-1, iter(range(self.outputs)))]
        while path:
            source = next((node for node in path[-1][1] if node >= 0 and node not in seen), None)
            if source is None:
                order.append(path.pop()[0])
            else:
                seen.add(source)
                path.append((source, (link.source for link in self.incoming[source])))
        return order[:-1]

    @cached_property
    def slots(self) -> dict[int, int]:
        """Where each node's value is kept: the inputs, then the outputs, then the rest."""
        nodes = [*range(-1, -self.inputs - 1, -1), *sorted(self.order)]
        return {node: slot for slot, node in enumerate(nodes)}

    @cached_property
    def arrays(self) -> tuple[np.ndarray, np.ndarray]:
        """The `nodes` and `links` of `activate`."""
        slots, incoming = self.slots, self.incoming
        nodes = [(slots[node], len(incoming[node]), self.biases[node]) for node in self.order]
        links = [(slots[link.source], link.weight) for node in self.order for link in incoming[node]]
        return np.array(nodes, NODE), np.array(links, LINK)


@inline
def activate(nodes: Any, links: Any, values: Any) -> None:
    """One step. `values` has a place for each slot, with the inputs filled in, and is all 0 when a game begins."""
    first = np.uint64(0)
    for number in range(len(nodes)):
        node = nodes[number]
        total = node.bias
        for link in range(first, first + node.links):
            total += links[link].weight * values[links[link].slot]
        values[node.slot] = total / (1 + abs(total))
        first += node.links
