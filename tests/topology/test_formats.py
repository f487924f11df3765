"""Array files, network formats and meshes: small ones made here, and other labs' own."""

import contextlib
import gzip
import json
import sys
import zipfile

import h5py
import networkx as nx
import nibabel
import numpy as np
import pytest
from scipy import io, sparse
from support import REAL_DATA, needs_real_data

from cortexsim.errors import CortexsimError, GraphError, LimitError, MissingExtraError
from cortexsim.io.arrays import read_arrays
from cortexsim.stimuli import Stimuli
from cortexsim.topology import build, describe, positions, read

MATRIX = np.array([[0, 1.5, 0, 0], [2, 0, 3, 0], [0.25, 0, 4, 0], [0, 0, 0, 0]])
GRAPH = nx.from_numpy_array(MATRIX, create_using=nx.DiGraph)


def save_mat_73(path, matrix):
    with h5py.File(path, "w", userblock_size=512) as file:
        if sparse.issparse(matrix):
            item = file.create_group("W")
            item.update(data=matrix.data, ir=matrix.indices, jc=matrix.indptr)
            item.attrs["MATLAB_sparse"] = matrix.shape[0]
        else:
            item = file.create_dataset("W", data=matrix.T)  # MATLAB stores columns first.
        item.attrs["MATLAB_class"] = np.bytes_("double")
    with path.open("r+b") as file:
        file.write(b"MATLAB 7.3 MAT-file".ljust(124) + b"\0\2IM")


def save_mesh(path):
    arrays = [
        nibabel.gifti.GiftiDataArray(np.int32([[0, 1, 2], [1, 2, 3]]), "triangle"),
        nibabel.gifti.GiftiDataArray(np.eye(4, 3, dtype=np.float32), "pointset"),
    ]
    nibabel.save(nibabel.GiftiImage(darrays=arrays), path)


WRITERS = {
    "dense.npy": lambda path: np.save(path, MATRIX),
    "dense.npz": lambda path: np.savez(path, W=MATRIX, xyz=np.ones((4, 3))),
    "sparse.npz": lambda path: sparse.save_npz(path, sparse.csr_array(MATRIX)),
    "dense.mat": lambda path: io.savemat(path, {"data": {"W": MATRIX, "age": 3}}),
    "sparse.mat": lambda path: io.savemat(path, {"W": sparse.csc_array(MATRIX)}),
    "dense73.mat": lambda path: save_mat_73(path, MATRIX),
    "sparse73.mat": lambda path: save_mat_73(path, sparse.csc_array(MATRIX)),
    "market.mtx": lambda path: io.mmwrite(path, sparse.coo_array(MATRIX)),
    "g.graphml": lambda path: nx.write_graphml(GRAPH, path),
    "g.gexf": lambda path: nx.write_gexf(GRAPH, path),
    "g.gml": lambda path: nx.write_gml(GRAPH, path),
    "g.json": lambda path: path.write_text(json.dumps(nx.node_link_data(GRAPH, edges="links"))),
    "a.json": lambda path: path.write_text(json.dumps(nx.adjacency_data(GRAPH))),
    "g.net": lambda path: nx.write_pajek(GRAPH, path),
}


@pytest.mark.parametrize("zipped", [False, True])
@pytest.mark.parametrize("name", WRITERS)
def test_every_format_keeps_direction_weights_loops_and_isolated_nodes(tmp_path, name, zipped):
    WRITERS[name](tmp_path / name)
    data, path = (tmp_path / name).read_bytes(), tmp_path / f"é 線 {name}{'.gz' * zipped}"
    path.write_bytes(gzip.compress(data) if zipped else data)
    graph = read(path)
    assert type(graph) is nx.DiGraph and list(graph) == [0, 1, 2, 3]
    assert np.array_equal(nx.to_numpy_array(graph), MATRIX)


@pytest.mark.parametrize("name", [name for name in WRITERS if name != "g.net"] + ["mesh.gii"])
def test_truncated_and_mislabelled_files_are_named(tmp_path, name):
    WRITERS.get(name, save_mesh)(path := tmp_path / name)
    data = path.read_bytes()
    for damaged in (b"", data[:20], data[: len(data) // 2], b"pre,post\nA,B\n"):
        path.write_bytes(damaged)
        with pytest.raises(GraphError, match=name):
            read(path)


def test_edge_arrays(tmp_path):
    edges = np.array([[1, 2, 0.5], [2, 1, 3], [2, 5, 1], [5, 1, 1]])
    for array, total in ((edges, 5.5), (edges[:, :2].T.astype(int), 4)):
        np.save(tmp_path / "e.npy", array)
        graph = read(tmp_path / "e.npy")
        assert list(graph) == [1, 2, 5] and graph.size("weight") == total


def test_several_matrices_are_asked_about_and_names_are_found(tmp_path):
    names = np.array(["V1", "V2", "MT", "IT"], dtype=object)
    io.savemat(
        path := tmp_path / "m.mat",
        {"W": MATRIX, "D": np.ones((5, 5)), "areas": names, "xy": MATRIX[:, :2]},
    )
    with pytest.raises(GraphError, match=r"D \(5x5\), W \(4x4\).*variable="):
        read(path)
    graph = read(path, variable="W", positions=path)
    assert graph["V2"]["MT"]["weight"] == 3 and graph.nodes["MT"]["pos"] == (0.25, 0)


@pytest.mark.parametrize(
    ("array", "message"),
    [
        (np.ones((4, 4, 2)), "shape"),
        (np.ones((5, 7)), "shape"),
        (np.ones((3, 3), dtype=complex), "real numbers"),
        (np.array([{"runs": "code"}]), "Cannot read"),
        (np.where(MATRIX == 3, np.nan, MATRIX), "nan in row 2 and column 3"),
    ],
)
def test_unusable_arrays(tmp_path, array, message):
    np.save(tmp_path / "a.npy", array)
    with pytest.raises(GraphError, match=message):
        read(tmp_path / "a.npy")


def test_arrays_are_mapped_and_cells_flattened(tmp_path):
    np.save(tmp_path / "a.npy", MATRIX)
    assert isinstance(read_arrays(tmp_path / "a.npy")["array"], np.memmap)
    cells = np.empty(2, dtype=object)
    cells[:] = MATRIX, np.ones((2, 3))
    io.savemat(tmp_path / "c.mat", {"s": {"c": cells}})
    assert {k: a.shape for k, a in read_arrays(tmp_path / "c.mat").items()} == {
        "s.c.1": (4, 4),
        "s.c.2": (2, 3),
    }


def test_limits_come_before_allocation(tmp_path, monkeypatch):
    sparse.save_npz(tmp_path / "a.npz", sparse.coo_array(([1], ([0], [1])), shape=(10**9, 10**9)))
    (tmp_path / "a.net").write_text("*Vertices 2000000000\n*Arcs\n1 2\n")
    (tmp_path / "a.csv.gz").write_bytes(gzip.compress(b"0," * 10**6))
    monkeypatch.setitem(
        sys.modules["cortexsim._util.limits"].LIMITS, "bytes in a graph file", 10**5
    )
    for name in ("a.npz", "a.net", "a.csv.gz"):
        with pytest.raises(LimitError):
            read(tmp_path / name)


def test_a_packed_file_past_its_limit_is_never_written(tmp_path, monkeypatch):
    (path := tmp_path / "a.csv.gz").write_bytes(gzip.compress(b"0," * 10**6))
    monkeypatch.setitem(sys.modules["cortexsim._util.limits"].LIMITS, "bytes once unpacked", 10**5)
    monkeypatch.delattr("shutil.copyfileobj")
    for reader in (read, Stimuli.from_file):
        with pytest.raises(LimitError, match="unpacked"):
            reader(path)


def test_pajek_arcs_and_edges_together(tmp_path):
    text = '*Vertices 3\n1 "a b" 0.1 0.2\n2 "c" 0.3 0.4\n3 "d" 0.5 0.9\n*Arcs\n1 2 5\n*Edges\n2 3\n'
    (path := tmp_path / "g.net").write_text(text)
    graph = read(path)
    assert set(graph.edges(data="weight")) == {("a b", "c", 5), ("c", "d", 1), ("d", "c", 1)}
    assert graph.nodes["d"]["pos"] == (0.5, -0.9)


def test_gml_with_repeated_records(tmp_path):
    edge = "edge [ source 7 target 3 value 2 ]"
    (path := tmp_path / "g.gml").write_text(f"graph [ node [ id 7 ] node [ id 3 ] {edge} {edge} ]")
    graph = read(path)
    assert not graph.is_directed() and list(graph.edges(data="weight")) == [(7, 3, 4)]


def test_gexf_of_another_version_with_a_weight_left_out(tmp_path):
    (path := tmp_path / "g.gexf").write_text(
        '<gexf xmlns="http://gexf.net/1.3"><graph defaultedgetype="undirected"><nodes>'
        '<node id="0" label="A"/><node id="1" label="B"/><node id="2" label="C"/></nodes><edges>'
        '<edge id="0" source="0" target="1"/><edge id="1" source="1" target="2" weight="3"/>'
        "</edges></graph></gexf>"
    )
    assert list(read(path).edges(data="weight")) == [("A", "B", 1), ("B", "C", 3)]


def test_attributes_on_some_edges_and_nan_weights(tmp_path):
    path = tmp_path / "g.graphml"
    nx.write_graphml(nx.DiGraph([("a", "b", {"chemical": 2}), ("b", "c", {"gap": 3})]), path)
    with pytest.raises(GraphError, match="weight=chemical"):
        read(path)
    assert list(read(path, "gap").edges(data="weight")) == [("b", "c", 3), ("c", "b", 3)]
    assert read(path, "none").size("weight") == 2
    for name, save in (("g.graphml", nx.write_graphml), ("g.gml", nx.write_gml)):
        save(nx.Graph([(0, 1, {"weight": np.nan}), (1, 2, {"weight": 2.0})]), tmp_path / name)
        with pytest.raises(GraphError, match="not a finite number"):
            read(tmp_path / name)


CORNERS = "1 0 0\n0 1 0\n0 0 1\n0 0 0\n"
MESHES = {
    "m.surf.gii": save_mesh,
    "lh.white": lambda path: nibabel.freesurfer.write_geometry(
        path, np.eye(4, 3), np.array([[0, 1, 2], [1, 2, 3]])
    ),
    "m.off": lambda path: path.write_text(f"OFF\n4 2 0\n{CORNERS}3 0 1 2\n3 1 2 3\n"),
    "m.obj": lambda path: path.write_text(
        "".join(f"v {corner}\nvt 0 0\n" for corner in CORNERS.splitlines())
        + "usemtl a\nf 1/1 2/2 3/3\nusemtl b\nf 2/4 3/1 4/2\n"
    ),
    "m.ply": lambda path: path.write_text(
        "ply\nformat ascii 1.0\nelement vertex 4\n"
        + "".join(f"property float {axis}\n" for axis in "xyz")
        + "element face 2\nproperty list uchar int vertex_indices\nend_header\n"
        + f"{CORNERS}3 0 1 2\n3 1 2 3\n"
    ),
}


@pytest.mark.parametrize("name", MESHES)
def test_meshes_keep_their_vertices_in_order(tmp_path, name):
    MESHES[name](path := tmp_path / name)
    graph = read(path)
    assert set(graph.edges) == {(0, 1), (0, 2), (1, 2), (1, 3), (2, 3)}
    assert np.array_equal(positions(graph), np.eye(4, 3))


def test_the_virtual_brain(tmp_path):
    with zipfile.ZipFile(path := tmp_path / "brain.zip", "w") as archive:
        archive.writestr("brain/weights.txt", "0 2\n0 0\n")
        archive.writestr("brain/centres.txt", "rA 1 2 3\nrB 4 5 6\n")
    graph = read(path)
    assert list(graph.edges(data="weight")) == [("rB", "rA", 2)]
    assert graph.nodes["rB"] == {"pos": (4, 5, 6)}
    zipfile.ZipFile(path, "w").close()
    with pytest.raises(GraphError, match="not read"):
        read(path)


OUR_WRITERS = {
    "g.edgelist": nx.write_edgelist,
    "bare.edgelist": lambda graph, path: nx.write_edgelist(graph, path, data=False),
    "g.csv": lambda graph, path: nx.write_weighted_edgelist(graph, path, delimiter=","),
    "g.txt": nx.write_weighted_edgelist,
    "g.adjlist": nx.write_adjlist,
    "g.gml": nx.write_gml,
    "g.net": nx.write_pajek,
    "g.json": lambda graph, path: path.write_text(
        json.dumps(nx.node_link_data(graph, edges="edges"))
    ),
}


@pytest.mark.filterwarnings("ignore:Node attribute")
@pytest.mark.parametrize("spec", ["torus:3x4", "layers:2x2x2", "ring:7", "cliques:2x4"])
@pytest.mark.parametrize("name", OUR_WRITERS)
def test_what_networkx_writes_of_our_graphs_reads_back(tmp_path, name, spec):
    graph = build(spec)
    OUR_WRITERS[name](graph, tmp_path / name)
    again = read(tmp_path / name, directed=False)
    assert set(again) == set(graph)
    assert nx.utils.edges_equal(again.edges(data=True), graph.edges(data=True))
    if name in ("g.gml", "g.json"):
        assert again.graph.get("period") == graph.graph.get("period")
        for key in ("pos", "module"):
            assert list(again.nodes(data=key)) == list(graph.nodes(data=key))


def test_graphml_that_networkx_misreads(tmp_path):
    (path := tmp_path / "g.graphml").write_text(
        '<graphml><key id="w" attr.name="weight"><default>5</default></key>'
        '<key id="l" for="node" attr.name="layer" attr.type="int"/><graph edgedefault="undirected">'
        '<node id="V1"><graph edgedefault="directed"><node id="a"><data key="l">4</data></node>'
        '<node id="b"/><edge source="a" target="b"><data key="w">2</data></edge></graph></node>'
        '<node id="c"/><edge source="b" target="c"/></graph></graphml>'
    )
    graph = read(path)
    assert list(graph) == ["a", "b", "c"] and graph.nodes["a"]["layer"] == 4
    assert set(graph.edges(data="weight")) == {("a", "b", 2), ("b", "c", 5), ("c", "b", 5)}


def test_gexf_with_dates_and_mixed_directions(tmp_path):
    (path := tmp_path / "g.gexf").write_text(
        '<gexf><graph mode="dynamic" defaultedgetype="directed"><edges>'
        '<edge source="a" target="b" start="2001" type="undirected"/>'
        '<edge source="b" target="c" start="2005"/></edges></graph></gexf>'
    )
    assert set(read(path).edges(data="weight")) == {("a", "b", 1), ("b", "a", 1), ("b", "c", 1)}


@pytest.mark.parametrize(
    "text", ['*Vertices 2\n*Arcs :1 "a"\n1 2 2\n*Arcs :2 "b"\n1 2 3\n', "1 2 5\n"]
)
def test_pajek_relations_and_plain_lists(tmp_path, text):
    (path := tmp_path / "g.net").write_text(text)
    assert list(read(path).edges(data="weight")) == [(1, 2, 5)]


def test_only_some_formats_need_the_extra(tmp_path, monkeypatch):
    for name in WRITERS:
        WRITERS[name](tmp_path / name)
    for module in ("igraph", "h5py", "pymatreader", "nibabel", "python_calamine"):
        monkeypatch.setitem(sys.modules, module, None)
    missing = set(WRITERS)
    for name in WRITERS:
        with contextlib.suppress(MissingExtraError):
            read(tmp_path / name)
            missing.remove(name)
    assert missing == {"dense73.mat", "sparse73.mat", "g.net"}


def real(name, **options):
    return read(REAL_DATA / "graphs" / name, **options)


@needs_real_data
@pytest.mark.parametrize(
    ("name", "directed", "nodes", "edges", "total"),
    [
        ("celegansneural.gml", True, 297, 2345, 8819),
        ("herm_full_edgelist.csv", True, 448, 6625, 39702),
        ("witvliet_2020_8.xlsx", True, 219, 2630, 8821),
        ("c.elegans.herm_pharynx_1.graphml", True, 279, 2993, 6820),
        ("gephi_LesMiserables.gexf", False, 77, 254, 820),
        ("celegans277.net", True, 277, 2105, 2105),
        ("celegans277matrix.csv", True, 277, 2105, 2105),
        ("Macaque1.edge", True, 94, 2390, 2390),
        ("macaque47.mat", True, 47, 505, 505),
        ("connectome_macaque_v73.mat", True, 82, 778, None),
        ("strucMatrix_ctx.csv", False, 68, 697, None),
        ("NeuronConnect.xls", True, 279, 2993, 8171),
        ("connectivity_76.zip", True, 76, 1560, None),
        ("Edge_AAL90_Weighted.edge", False, 90, 4005, None),
        ("lh.sphere.reg", False, 10242, 30720, 30720),
        ("cortex_5124.surf.gii", False, 5124, 15360, 15360),
    ],
)
def test_published_files(name, directed, nodes, edges, total):
    graph = real(name)
    assert (graph.is_directed(), len(graph), graph.number_of_edges()) == (directed, nodes, edges)
    assert total in (None, graph.size("weight"))


@needs_real_data
@pytest.mark.parametrize(
    ("name", "options", "message"),
    [
        ("synapse_count_matrices.xlsx", {}, "8 sheets"),
        ("synapse_count_matrices.xlsx", {"sheet": "Dataset1"}, "not square"),
        ("c.elegans_neural.male_1.graphml", {}, "chemical_weight, electrical_weight.*weight="),
        ("cat.mat", {}, "CIJall.*CIJctx.*variable="),
    ],
)
def test_published_files_that_need_a_choice(name, options, message):
    with pytest.raises(CortexsimError, match=message):
        real(name, **options)


@needs_real_data
def test_published_details():
    labels = REAL_DATA / "graphs" / "celegans277labels.csv"
    pajek, matrix = (real(f"celegans277{end}", labels=labels) for end in (".net", "matrix.csv"))
    assert set(pajek.edges) == set(matrix.edges) and "ADAL" in pajek
    macaque = real("connectome_macaque_v73.mat")
    assert macaque[2][22]["weight"] == pytest.approx(0.042756, abs=1e-6)
    assert not macaque.has_edge(22, 2)
    human = real("strucMatrix_ctx.csv", labels=REAL_DATA / "graphs" / "strucLabels_ctx.csv")
    assert next(iter(human)) == "L_bankssts"
    male = real("c.elegans_neural.male_1.graphml", weight="none")
    assert (len(male), nx.number_of_isolates(male)) == (272, 3)
    markov = real("Markov2014_FLN_rawdata.csv", source=3, target=4, weight=5, repeats="mean")
    assert markov.size() == 1615 and markov["V2"]["V1"]["weight"] == pytest.approx(0.73, abs=0.005)
    cook = real("cook2019_corrected.xlsx", sheet="hermaphrodite chemical", senders="rows")
    assert (len(cook), cook.size(), cook.size("weight")) == (454, 4879, 28113)
    assert len(real("cat.mat", variable="CIJctx")) == 52
    assert describe(real("cortex_5124.surf.gii")).components == (2562, 2562)


@pytest.mark.parametrize("kind", [nx.MultiGraph, nx.MultiDiGraph])
def test_parallel_edges_in_adjacency_json_add_up(tmp_path, kind):
    (tmp_path / "a.json").write_text(json.dumps(nx.adjacency_data(kind([(0, 1), (0, 1), (1, 2)]))))
    assert list(read(tmp_path / "a.json").edges(data="weight")) == [(0, 1, 2), (1, 2, 1)]


def test_a_file_in_sections_is_not_taken_for_a_list_of_edges(tmp_path):
    (tmp_path / "a.tgf").write_text("1 a\n2 b\n3 c\n#\n1 2\n2 3\n")
    with pytest.raises(GraphError, match="not read"):
        read(tmp_path / "a.tgf")


def test_distances_are_not_preferred_to_an_array_of_edges(tmp_path):
    np.savez(tmp_path / "a.npz", dist=1 - np.eye(4), edges=[[0, 1], [1, 2], [2, 0], [2, 3]])
    with pytest.raises(GraphError, match="several arrays"):
        read(tmp_path / "a.npz")
    assert read(tmp_path / "a.npz", variable="edges").number_of_edges() == 4
