import contextlib
from pathlib import Path

import networkx as nx
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from cortexsim import topology
from cortexsim._util import limits
from cortexsim.errors import CortexsimError
from cortexsim.topology import absolute_spec, build, spec_files, with_options

TABLE = "pre,post,gap junctions,a+b\nA,B,1,5\nB,C,4,6\n"


def same(first, second):
    return list(first) == list(second) and nx.utils.edges_equal(
        first.edges(data="weight"), second.edges(data="weight")
    )


@pytest.mark.parametrize(
    ("spec", "expected"),
    [
        ("grid:3x5,neighbours=4,radius=2", lambda: topology.grid(3, 5, False, 4, 2)),
        (" Grid: 3 X 5 , periodic = True ", lambda: topology.torus(3, 5)),
        ("layers:2x3x4", lambda: topology.layered(2, 3, 4)),
        ("ring:3x4", lambda: topology.ring(12)),
        (
            "grid:4x4+widen=2+strength=1e+1",
            lambda: topology.scale_strength(topology.grid(4, 4, radius=2), 10),
        ),
        ("grid:4x4+shuffle", lambda: topology.shuffle(topology.grid(4, 4), 7)),
        ("grid:4x4,seed=3+shuffle", lambda: topology.shuffle(topology.grid(4, 4), 3)),
        ("grid:4x4+shuffle,seed=3", lambda: topology.shuffle(topology.grid(4, 4), 3)),
        (
            "scale-free:30,seed=2+shuffle=5",
            lambda: topology.shuffle(topology.scale_free(30, seed=2), 5),
        ),
        ("grid:2x3+unwired", lambda: topology.unconnected(2, 3)),
    ],
)
def test_a_spec_is_its_function_calls(spec, expected):
    assert same(build(spec, seed=7), expected())


@pytest.mark.parametrize(
    ("spec", "message"),
    [
        ("gird:3x3", "mean 'grid'"),
        ("small_world:30", "mean 'small-world'"),
        ("grid:3x3,neighbors=4", "mean 'neighbours'"),
        ("grid:3x3+shufle", "mean 'shuffle'"),
        ("worm.csv,wieght=x", "mean 'weight'"),
        ("grid", "like grid:12x12"),
        ("grid:12", "like grid:12x12"),
        ("grid:3x3,periodic", "name=value"),
        ("grid:3x3,radius=nan", "radius"),
        ("grid:3x3,radius=1,radius=2", "twice"),
        ("grid:3x3+threshold", r"like \+threshold=3"),
        ("grid:3x3+largest=2", r"like \+largest"),
        ("sphere:30,radius=2", "no options"),
        ("no such.csv", "no such.csv does not exist"),
        ("", "not a graph spec"),
        (12, "not a graph spec"),
    ],
)
def test_mistakes_are_explained(spec, message):
    with pytest.raises(CortexsimError, match=message):
        build(spec)


@pytest.mark.parametrize(
    "name",
    ["my worm (2).csv", "a,b.csv", "c++/a+shuffle.csv", "lr=1,weight=2/w.csv", "Würmer/線虫.CSV"],
)
def test_awkward_paths(tmp_path, monkeypatch, name):
    (tmp_path / name).parent.mkdir(exist_ok=True)
    (tmp_path / name).write_text(TABLE)
    spec = f"{name},weight=gap junctions+threshold=2"
    assert spec_files(spec) == [Path(name)]
    assert list(build(absolute_spec(spec, tmp_path)).edges(data="weight")) == [("B", "C", 4)]
    monkeypatch.chdir(tmp_path)
    assert build(spec).size("weight") == 4
    assert build(with_options(name, weight="a+b")).size("weight") == 11


def test_drives_and_colons_are_paths():
    for path in (r"C:\data\worm.csv", "grid:12x12.csv", "data/12:30.txt"):
        assert spec_files(f"{path}+shuffle") == [Path(path)]


def test_options_and_files_of_a_spec(tmp_path):
    spec = with_options(
        "w.csv,weight=a+largest", weight="b", labels=Path("l.txt"), directed=False, positions=None
    )
    assert spec == "w.csv,weight=b,labels=l.txt,directed=false+largest"
    assert spec_files(absolute_spec(spec, tmp_path)) == [tmp_path / "w.csv", tmp_path / "l.txt"]
    assert absolute_spec("ring:5+shuffle", tmp_path) == "ring:5+shuffle"
    assert spec_files("ring:5") == []


PATHS = st.text("ab1 ,+=:.é/", min_size=1, max_size=12).map(lambda text: Path(f"d/{text}x.csv"))


@settings(max_examples=200)
@given(PATHS, PATHS)
def test_any_path_survives_in_a_spec(graph, labels):
    spec = topology.relocated_spec(
        "g.csv,labels=l+shuffle", lambda p: graph if p.suffix else labels
    )
    assert spec_files(spec) == [graph, labels]


VALUES = [
    "0",
    "1",
    "2",
    "4",
    "-1",
    "0.5",
    "1e308",
    "1e-320",
    "nan",
    "inf",
    "true",
    "x",
    "",
    "9" * 30,
    "²",
]
KEYS = ["radius", "seed", "periodic", "neighbours", "reach", "rewire", "links", "within", "spacing"]
KEYS += ["surround", "inhibition", "weight"]


@st.composite
def specs(draw):
    size = "x".join(draw(st.lists(st.sampled_from("0123458"), min_size=1, max_size=2)))
    spec = f"{draw(st.sampled_from(list(topology.GENERATORS)))}:{size}"
    for key in draw(st.lists(st.sampled_from(KEYS), max_size=1)):
        spec += f",{key}={draw(st.sampled_from(VALUES))}"
    for name in draw(st.lists(st.sampled_from(list(topology.TRANSFORMS)), max_size=2)):
        spec += f"+{name}" + draw(st.sampled_from(["", *(f"={value}" for value in VALUES[:8])]))
    return spec


@settings(max_examples=400)
@given(specs() | st.text('grid:x1,+="./\\ \0\n', max_size=14) | st.text(max_size=8))
def test_any_text_gives_a_usable_graph_or_a_message(spec):
    with contextlib.suppress(CortexsimError):
        graph = build(spec)
        assert 0 < len(graph) <= limits.LIMITS["neurons"]
        assert same(build(graph.name), graph)
