"""The layout of the dependency graph, and the lines of a patch."""

from itertools import combinations
from types import SimpleNamespace

from hypothesis import given, settings
from hypothesis import strategies as st

from midwatch.views.graph import HEIGHT, WIDTH, layout


@settings(max_examples=200, derandomize=True, deadline=None, database=None)
@given(st.lists(st.sets(st.integers(-1, 11), max_size=3), max_size=12), st.randoms())
def test_edges_run_forward_between_their_tasks_and_nothing_overlaps(waits, random):
    tasks = [
        SimpleNamespace(id=str(n), state="ready", after=[str(m) for m in earlier if m < n])
        for n, earlier in enumerate(waits)
    ]
    random.shuffle(tasks)
    graph = layout(tasks)
    at = {node.task.id: (node.x, node.y + HEIGHT // 2) for node in graph.nodes}
    assert len(graph.nodes) == len(at) == len(tasks)
    assert all(n.x + WIDTH <= graph.width and n.y + HEIGHT <= graph.height for n in graph.nodes)
    for (x, y), (other_x, other_y) in combinations(at.values(), 2):
        assert abs(x - other_x) > WIDTH or abs(y - other_y) > HEIGHT
    assert [(edge.points[0], edge.points[-1]) for edge in graph.edges] == [
        ((at[first][0] + WIDTH, at[first][1]), at[task.id])
        for task in tasks
        for first in task.after
        if first in at
    ]
    for edge in graph.edges:
        assert edge.points == sorted(edge.points)
        for x, y in edge.points[1:-1]:
            assert not any(x == left and abs(y - mid) <= HEIGHT / 2 for left, mid in at.values())
