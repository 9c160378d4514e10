"""Tasks as a layered graph, read from left to right, in pixels.

A task stands one layer past the last that it waits for. An edge that skips layers gets a lane in
each, so that it crosses no task. Tasks without an edge stand in a grid below.
"""

import textwrap
from collections import defaultdict
from collections.abc import Sequence
from graphlib import TopologicalSorter
from itertools import pairwise
from statistics import fmean
from typing import NamedTuple

from midwatch.core.text import one_line
from midwatch.operations.reading.status import TaskStatus

WIDTH, HEIGHT = 200, 70
_ACROSS, _DOWN, _LANE, _MARGIN = 48, 14, 4, 4
_GRID = 4

_Slot = tuple[str, int]  # a task, or a lane for the edges that leave it, in a layer


class Node(NamedTuple):
    task: TaskStatus
    x: int
    y: int


class Edge(NamedTuple):
    points: list[tuple[int, int]]  # curves and level runs alternate
    met: bool  # the earlier task is done


class Graph(NamedTuple):
    nodes: list[Node]
    edges: list[Edge]
    width: int
    height: int


def layout(tasks: Sequence[TaskStatus]) -> Graph:
    """A dependency on a task that is not among these is left out."""
    known = {task.id: task for task in tasks}
    after = {task.id: [id for id in task.after if id in known] for task in tasks}
    pairs = [(first, then) for then, firsts in after.items() for first in firsts]
    linked = {id for pair in pairs for id in pair}
    layer: dict[str, int] = {}
    for id in TopologicalSorter(after).static_order():
        layer[id] = max((layer[first] + 1 for first in after[id]), default=0)
    routes = [
        [*((first, n) for n in range(layer[first], layer[then])), (then, layer[then])]
        for first, then in pairs
    ]
    own = [(id, layer[id]) for id in known if id in linked]
    middle = _middles(own, routes)
    nodes = [Node(known[id], _left(n), middle[id, n] - HEIGHT // 2) for id, n in own]
    top = max(middle.values()) + HEIGHT // 2 + 2 * _DOWN if middle else _MARGIN
    nodes += [
        Node(task, _left(n % _GRID), top + n // _GRID * (HEIGHT + _DOWN))
        for n, task in enumerate(task for task in tasks if task.id not in linked)
    ]
    edges = []
    for route in routes:
        points = [(_left(n) + side, middle[id, n]) for id, n in route for side in (0, WIDTH)]
        edges.append(Edge(points[1:-1], known[route[0][0]].state == "done"))
    width = max((node.x + WIDTH for node in nodes), default=0)
    height = max([0, *middle.values(), *(node.y + HEIGHT for node in nodes)])
    return Graph(nodes, edges, width + _MARGIN, height + _MARGIN)


def path(edge: Edge) -> str:
    steps = ["M{},{}".format(*edge.points[0])]
    for number, ((x0, y0), (x, y)) in enumerate(pairwise(edge.points)):
        half = (x0 + x) // 2
        steps.append(f"H{x}" if number % 2 else f"C{half},{y0} {half},{y} {x},{y}")
    return "".join(steps)


def label(title: str) -> list[str]:
    return textwrap.wrap(one_line(title), 24, max_lines=2, placeholder="…")


def _left(layer: int) -> int:
    return _MARGIN + layer * (WIDTH + _ACROSS)


def _middles(own: list[_Slot], routes: list[list[_Slot]]) -> dict[_Slot, int]:
    """Each slot goes level with the mean of those that lead to it, or as close below as fits."""
    before: dict[_Slot, set[_Slot]] = {slot: set() for slot in own}
    for route in routes:
        for first, then in pairwise(route):
            before.setdefault(then, set()).add(first)
    layers: defaultdict[int, list[_Slot]] = defaultdict(list)
    for slot in before:
        layers[slot[1]].append(slot)
    middle, boxes = dict[_Slot, int](), set(own)
    for _, slots in sorted(layers.items()):
        wanted = {slot: round(fmean([middle[s] for s in before[slot]] or [0])) for slot in slots}
        free = _MARGIN
        for slot in sorted(slots, key=wanted.__getitem__):
            half = (HEIGHT if slot in boxes else _LANE) // 2
            middle[slot] = max(wanted[slot], free + half)
            free = middle[slot] + half + _DOWN
    return middle
