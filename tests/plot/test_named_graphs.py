import itertools

import networkx as nx
import numpy as np

import cortexsim as cs
from cortexsim.plot import canvas


def test_a_hundred_regions_are_named_without_overlap_and_as_real_text(tmp_path):
    graph = nx.relabel_nodes(nx.gnp_random_graph(100, 0.1, seed=0), "region_{}\x1b".format)
    ax = cs.plot.graph(graph, canvas.detached((9, 9)))
    cs.plot.save(ax, tmp_path / "graph.svg")
    assert ">region_99\\x1b</text>" in (tmp_path / "graph.svg").read_text("utf-8")
    ax.figure.draw_without_rendering()
    boxes = [text.get_window_extent() for text in ax.texts]
    assert len(boxes) == 100
    assert not any(a.overlaps(b) for a, b in itertools.combinations(boxes, 2))
    assert not cs.plot.graph(graph, canvas.detached((3, 3))).texts


def test_tiles_fill_the_picture_of_a_graph_with_a_crowded_core():
    graph = nx.barabasi_albert_graph(450, 3, seed=0)
    nx.add_path(graph, range(449, 460))
    mosaic = cs.plot.Mosaic.of(graph, (20, 20))
    assert len(graph) * 400 / np.prod(mosaic.shape) > 0.7
    assert len(np.unique(mosaic.corners, axis=0)) == len(graph)
