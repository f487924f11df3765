"""Edge lists and matrices as people type and export them."""

import bz2
import contextlib
import gzip
import tempfile
from pathlib import Path

import networkx as nx
import numpy as np
import openpyxl
import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st

from cortexsim._util import limits
from cortexsim.errors import CortexsimError, GraphError, LimitError
from cortexsim.io import table_files
from cortexsim.topology import positions, read

ARCS = {("A", "B"): 1.5, ("B", "A"): 2.0, ("B", "C"): 2500.0, ("C", "A"): 0.25}
NUMBERED = {("ABC".index(a), "ABC".index(b)): weight for (a, b), weight in ARCS.items()}
CLEAN = "source,target,weight\nA,B,1.5\nB,A,2\nB,C,2500\nC,A,0.25\n"
BODY = CLEAN.partition("\n")[2]


def arcs(graph):
    return {(a, b): weight for a, b, weight in graph.to_directed().edges(data="weight")}


@pytest.fixture
def write(tmp_path):
    def write(text, name="graph.csv"):
        (tmp_path / name).write_bytes(text.encode())
        return tmp_path / name

    return write


@pytest.mark.parametrize(
    "text",
    [
        CLEAN,
        BODY,
        "\ufeff" + CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", "\r"),
        CLEAN.replace(",", "\t"),
        CLEAN.replace(",", "   "),
        CLEAN.replace(",", " | "),
        CLEAN.replace(",", ";").replace(".", ",").replace("2500", "2.500,0"),
        BODY.replace(",", " ").replace(".", ","),
        CLEAN.replace("2500", '"2,500"'),
        CLEAN.replace("\n", ",\n\n,,,\n"),
        "Worm 3, left side\nExported,2020\n\n" + CLEAN,
        "Worm 3\n" + BODY,
        '# a 5" comment\nsep=,\n' + CLEAN,
        "# weight to from\n1.5 B A\n2 A B\n2500 C B\n0.25 A C\n",
        "Cell,Target,Contacts\n" + BODY,
        CLEAN + "source,target,weight\n",
        "\ufeff" + CLEAN.replace("B,C", "\ufeffsource,target,weight\nB,C"),
        CLEAN.replace("2500", "2500,see,also"),
        CLEAN + "#A,C,7\n",
        "A,B,1.5,x\nB,A,2,\nB,C,2500,\nC,A,0.25,y\n",
        "postsynapse,presynapse,n\n" + "".join(f"{b},{a},{w}\n" for (a, b), w in ARCS.items()),
        "Neuron 1,Neuron 2,Type,Nbr\nA,NMJ,NMJ,9\nb,a,Rp,1\n"
        + "".join(f"{a},{b},S,{w}\n" for (a, b), w in ARCS.items()),
        ",,Head\n,,A,B,C,\nHead,A,,1.5,,A\n,B,2,,2500,B\n,C,0.25,,,C\n,,A,B,C,\n",
        "Synapses,POST,type,Pre\n1.5,B,x,A\n2,A,x,B\n2500,C,y,B\n0.25,A,x,C\n",
        "pre_type,post_type,bodyId_pre,bodyId_post,length,syn_count\n"
        + "".join(f"x,y,{a},{b},7,{w}\n" for (a, b), w in ARCS.items()),
        ",source,target,weight\n" + "".join(f"{k},{r}\n" for k, r in enumerate(BODY.split())),
        '"from" "to" "w"\n"1" "A" "B" 1.5\n"2" "B" "A" 2\n"3" "B" "C" 2500\n"4" "C" "A" 0.25\n',
        "Source,Target,Type,Id,Label,Weight\n"
        + "".join(f"{a},{b},Directed,{k},,{w}\n" for k, ((a, b), w) in enumerate(ARCS.items())),
        "".join(f"{a} {b} {{'kind': 'x', 'weight': {w}}}\n" for (a, b), w in ARCS.items()),
        "A,B,1\nA,B,0.5\nB,A,2\nB,C,2500\nC,A,0.25\nC,B,0\n",
        ",A,B,C\nA,0,1.5,0\nB,2,0,2500\nC,0.25,0,0\n",
        ",A,B,C\nA,,1.5,\nB,2,,2500\nC,0.25,,\n",
        "Areas\n\nfrom/to;C;A;B\nA;-;x;1,5\nB;2500;2;x\nC;x;0,25;-\n",
        "post\\pre,A,B,C\nA,0,2,0.25\nB,1.5,0,0\nC,0,2500,0\n",
        "A B C\nA NaN 1.5 0\nB 2 NaN 2500\nC 0.25 0 NaN\n",
        "A,B,C\n0,1.5,0\n2,0,2500\n0.25,0,0\n",
        "A,0,1.5,0\nB,2,0,2500\nC,0.25,0,0\n",
        ",,A,B,C,Remarks\nvisual,A,0,1.5,0,new\n,B,2,0,2500\nmotor,C,0.25,0,0,old\n",
        CLEAN + "Total,,2503.75\n",
        CLEAN + "Total,Total,2503.75\n\nSource: our own tracing\n",
        CLEAN + ",,2503.75\n",
        "0,1,2\n" + BODY,
        "pre,post,0\n" + BODY,
        ",0,1,2\n" + "".join(f"{k},{r}\n" for k, r in enumerate(BODY.split())),
        CLEAN.replace(",", "|").replace("weight\n", "weight\n---|---|---:\n"),
        "A -> B 1.5\nA <- B 2\nC <- B 2500\nC -> A 0.25\n",
        "pre,sign,post,weight\n" + "".join(f"{a},+,{b},{w}\n" for (a, b), w in ARCS.items()),
        "Neuron 1,Neuron 2,Type,Nbr\n"
        + "".join(f"{a},{b},S,{w}\n{b},{a},R,{w}\n" for (a, b), w in ARCS.items()),
        ",A,B,C\nA,0,1.5,0\nB,2,0,2500\nC,0.25,0,0\nSum,2.25,1.5,2500\n",
        "Sum of n,Column Labels\nRow Labels,A,B,C,Grand Total\nA,,1.5,,1.5\nB,2,,2500,2502\n"
        "C,0.25,,,0.25\nGrand Total,2.25,1.5,2500,2503.75\n",
        "pre,A,B,C,All\npost\nA,0,2,0.25,2.25\nB,1.5,0,0,1.5\nC,0,2500,0,2500\n"
        "All,1.5,2502,0.25,2503.75\n",
        ",,From\n,A,B,C\nA,0,2,0.25\nB,1.5,0,0\nC,0,2500,0\n",
        "Rows are targets\n,A,B,C\nA,0,2,0.25\nB,1.5,0,0\nC,0,2500,0\n",
        "From rows to columns\n,A,B,C\nA,0,1.5,0\nB,2,0,2500\nC,0.25,0,0\n",
        ",A,B,C\n1,0,1.5,0\n2,2,0,2500\n3,0.25,0,0\n",
    ],
)
def test_many_spellings_of_one_graph(write, text):
    graph = read(write(text))
    assert graph.is_directed() and arcs(graph) == ARCS and len(graph) == 3


@pytest.mark.parametrize(
    "text",
    [
        "0,1.5,0\n2,0,2500\n0.25,0,0\n",
        "Weights\n0 1,5 0\n2 0 2500\n0,25 0 0\n",
        "0,1,2\n0,1.5,0\n2,0,2500\n0.25,0,0\n",
        ",0,1,2\n0,0,1.5,0\n1,2,0,2500\n2,0.25,0,0\n",
        "inf,1.5,0\n2,inf,2500\n0.25,0,inf\n",
        "2 0 0.25\n0 1 1.5\n1 0 2\n1 2 2500\n",
        "0 1\t1.5\n1 0\t2\n1 2\t2500\n2 0\t0.25\n",
        "i,j,v\n0.0e0,1.0,1.5\n1,0,2\n1,2,2500\n2,0,0.25\n",
    ],
)
def test_numbered_nodes(write, text):
    graph = read(write(text))
    assert arcs(graph) == NUMBERED and list(graph) == [0, 1, 2]


@pytest.mark.parametrize(
    "text",
    [
        "A,B,1\nB,A,1\nB,C,2\nC,B,2\n",
        "node1,node2,weight\nA,B,1\nB,C,2\n",
        "# Undirected graph\nA B 1\nB C 2\n",
        "Undirected graph\nsource,target,weight\nA,B,1\nB,C,2\n",
        "A -- B 1\nB -- C 2\n",
        "from,to,weight,direction\nA,B,1,both\nB,C,2,both\n",
        "Source,Target,Type,Weight\nA,B,Undirected,1\nB,C,Undirected,2\n",
        ",A,B,C\nA,0,1,0\nB,1.000000001,0,2\nC,0,2,0\n",
        ",A,B,C\nA,0,1,0\nB,,0,2\nC,,,0\n",
        ",A,B,C\nA\nB,1\nC,0,2\n",
        "A,B,C\n0\n1,0\n0,2,0\n",
        "A,0\nB,1,0\nC,0,2,0\n",
        "pre,post,electrical\nA,B,1\nB,C,2\n",
        "pre,post,n,is_gap_junction\nA,B,1,yes\nB,C,2,yes\n",
    ],
)
def test_undirected_tables(write, text):
    graph = read(write(text))
    assert not graph.is_directed()
    assert arcs(graph) == {("A", "B"): 1, ("B", "A"): 1, ("B", "C"): 2, ("C", "B"): 2}


PATH = "".join(f"{k},{k + 1}\n" for k in range(12))
TRIANGLE = "0,1,1,1\n0,0,1,1\n0,0,0,1\n0,0,0,0\n"


@pytest.mark.parametrize(
    ("text", "option", "value", "total"),
    [
        (PATH, "directed", "false", 24),
        ("source,target\n" + PATH, "directed", "true", 12),
        (TRIANGLE, "directed", "false", 12),
        ("1,2,5\n2,3,1\n3,1,2\n", "form", "edges", 8),
        ("1,2,5\n2,3,1\n3,1,2\n", "form", "matrix", 20),
        ("pre,post,chemical,gap\nA,B,1,\nB,C,2,7\n", "weight", "chemical", 3),
        ("pre,post,distance\nA,B,10\nB,C,20\n", "weight", "none", 2),
        ("pre,post,log10(FLN)\nA,B,-1.5\nB,C,-2\n", "weight", "none", 2),
        ("pre,post,layer\nA,B,4\nB,C,6\n", "weight", "none", 2),
        ("1,2,5,a\n2,3,1,b\n3,1,2,c\n", "form", "edges", 8),
        ("1,2,5,a\n2,3,1,b\n3,1,2,c\n", "form", "matrix", 20),
        ("pre,post,n,cell\nA,B,1,PV inhibitory\nB,C,2,pyramidal\n", "sign", "none", 3),
        ("A,B,1,5\nB,C,2,6\nC,A,3,7\n", "weight", "3", 6),
        ("A;B;1,500\nB;C;2\n", "decimal", "comma", 3.5),
        ("A;B;1,500\nB;C;2\n", "decimal", "point", 1502),
        ("Cell,Partner\nA,B\nB,A\n", "header", "true", 2),
        ("Ziel,Quelle,n\nA,B,1\nB,C,2\n", "source", "Quelle", 3),
        ("A;B;1.200\nB;C;35\n", "decimal", "comma", 1235),
        ("0 1 2\n0 2 1\n1 0 3\n2 1 0\n", "form", "edges", 6),
        ("0 1 3\n0 1 2\n0 2 3\n1 2 3\n", "form", "mesh", 12),
        ("pre,post,n,transmitter\nA,B,1,GABA\nB,C,2,ACh\n", "sign", "none", 3),
        ("X,Y\nA,B\nB,C\n", "header", "false", 3),
        ("0,1,2,3\n1,0,5,0\n2,0,0,5\n3,5,0,0\n", "header", "true", 15),
        (",A,B,C\nA,0,1,2\nB,4,0,0\n", "senders", "rows", 7),
    ],
)
def test_an_ambiguity_names_the_option_that_settles_it(write, text, option, value, total):
    with pytest.raises(GraphError, match=f"{option}={value}"):
        read(write(text))
    assert sum(arcs(read(write(text), **{option: value})).values()) == total


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "is empty"),
        ("\n# nothing\n", "only blank lines"),
        ("source,target\n", "no edges"),
        ("0,0\n0,0\n", "no edges"),
        ("A\nB\nC\n", "one column"),
        ("A\nB 1\nC 2 3\n", "Line 2"),
        (CLEAN.replace("2500", "NaN"), "Line 4 .* 'NaN'"),
        (CLEAN.replace("2500", ""), "Line 4"),
        (CLEAN.replace("1.5", "1,5"), "Line 2 .* 4 cell"),
        (BODY.replace("1.5", "about 2"), "Line 1"),
        (CLEAN + ",,7\n", "Line 6"),
        (CLEAN + "#D,B,2\n", "Line 6 .* '#D'"),
        ("pre,post,strength\nA,B,weak\nB,C,strong\n", "Line 2 .* 'weak'"),
        (CLEAN + "C", "Line 6"),
        (CLEAN + "#REF!,A,1\n", "Line 6 .* '#REF!'"),
        ("pre,post\nA,B\nB,A\npost,pre\nC,A\n", "has 'pre'"),
        ("pre,post\nA,B\nV1, left,A\n", "Line 3 .* 3 cells"),
        ("pre,post,n,sign\nA,B,1,+\nB,C,2,?\n", "Line 3 .* sign=none"),
        ("pre,post,n,sign\nA,B,-1,+\nB,C,2,-\n", "Line 2 .* sign=none"),
        ("pre,post,n,class\nA,B,1,E\nB,C,2,I\nC,A,3,\n", "Line 4 .* sign=none"),
        ("pre,post\nA,B; C\nB,A\nC,A\n", "'B; C', which may be several nodes"),
        ("post,type,n\nA,chemical,1\nB,chemical,2\n", "source=COLUMN"),
        ("% bip unweighted\n1 1\n1 2\n2 1\n", "bipartite"),
        ("digraph G {\n A -> B;\n}\n", "not read"),
        ("RIFF\x24\0\0\0WAVEfmt", "not read"),
        (CLEAN + '"C,B,1\nA,C,2\n', "line 6 .* quotes"),
        (CLEAN + "c,B,1\n", "both 'C' and 'c'"),
        ("pre,post\n7.20576E+17,7.20577E+17\n", "whole number"),
        ("A;B;1,5\nB;C;2.5\n", "different decimal marks"),
        ("0,1,1,0,1\n1,0,1,0,0\n0,1,0,1,1\n", "not square"),
        ("0,1,0\n1,0,1\n", "not square"),
        ("0,2,1\n1,0,1\n3", "Line 3"),
        ("0 2 1\n0 3\n0\n", "Line 2"),
        ("A B C\nA 0 2 1\nB 3 0\nC 1 1 0\n", "Line 3"),
        ("0,nan,1\n1,0,1\n1,1,0\n", "Line 1 .* 'nan' in column 2"),
        (",A,B\nA,0,x\nB,1,0\n", "Line 2 .* 'x'"),
        (",A,B,A\nA,0,1,1\nB,1,0,1\nA,1,1,0\n", "two nodes the name 'A'"),
        ("1 2 3 4\n2 3\n3 1 4\n4 1\n5 1\n", "Line 1 .* 4 cells"),
        ('<?xml version="1.0"?>\n<graphml a b>\n', r"\.graphml"),
    ],
)
def test_faults_are_named(write, text, message):
    with pytest.raises(GraphError, match=message):
        read(write(text))


def test_two_different_directions_are_two_arcs_and_cannot_be_undirected(write):
    assert arcs(read(write("0,1\n5,0\n"))) == {(0, 1): 1, (1, 0): 5}
    assert arcs(read(write("0,1\n5,0\n"), senders="columns")) == {(0, 1): 5, (1, 0): 1}
    with pytest.raises(GraphError, match="symmetrize"):
        read(write("0,1\n5,0\n"), directed=False)


@pytest.mark.parametrize(
    "text",
    [
        "0,1,0,V1\n3,0,4,9/46d\n0,6,0,MT\n",
        "MT,9/46d,V1,\n0,1,0,V1\n4,0,3,9/46d\n0,6,0,MT\n",
        ",v1,9/46D,mt\nV1,0,1,0\n9/46d,3,0,4\nMT,0,6,0\n",
        '"V1" "X9.46d" "MT"\n"V1" 0 1 0\n"9/46d" 3 0 4\n"MT" 0 6 0\n',
        "Columns project to rows\n,V1,9/46d,MT\nV1,0,3,0\n9/46d,1,0,6\nMT,0,4,0\n",
    ],
)
def test_a_matrix_s_names_may_stand_on_the_right_or_be_respelt(write, text):
    expected = {("V1", "9/46d"): 1, ("9/46d", "V1"): 3, ("9/46d", "MT"): 4, ("MT", "9/46d"): 6}
    assert arcs(read(write(text))) == expected


def test_nodes_are_not_mistaken_for_totals_or_remarks(write):
    assert len(read(write(",A,B,C,D\nA,1,-1,0,0\nB,-1,2,-1,0\nC,0,-1,1,0\nD,0,0,0,0\n"))) == 4
    assert len(read(write(",A,B,C,SUM\nA,0,1,0,1\nB,0,0,2,2\nC,3,0,0,1\nSUM,3,1,2,0\n"))) == 4
    assert len(read(write(CLEAN + "SUM,A,1\n"))) == 4
    assert len(read(write(CLEAN + "\nleft V1,left V2,1\n"))) == 5


@pytest.mark.parametrize(
    ("heading", "excitatory", "inhibitory"),
    [
        ("sign", "1", "-1"),
        ("Polarity", "+", "-"),
        ("type", "Excitatory", "Inhibitory"),
        ("class", "E", "I"),
        ("type", "1", "-1"),
        ("Effect", "positive", "negative"),
        ("response", "EPSP", "IPSP"),
        ("inhibitory", "0", "1"),
        ("is_excitatory", "TRUE", "FALSE"),
    ],
)
def test_inhibitory_synapses_are_negative(write, heading, excitatory, inhibitory):
    path = write(f"pre,post,{heading},n\nA,B,{excitatory},3\nB,C,{inhibitory},2\n")
    assert arcs(read(path)) == {("A", "B"): 3, ("B", "C"): -2}
    assert arcs(read(path, "none")) == {("A", "B"): 1, ("B", "C"): -1}
    assert arcs(read(path, "n", sign="none")) == {("A", "B"): 3, ("B", "C"): 2}


@pytest.mark.parametrize("back", ["", "C,B,Gap junction,2\n"])
def test_gap_junctions_go_both_ways_once(write, back):
    text = "pre,post,type,n\nA,B,chemical,3\nB,C,Gap junction,2\nC,B,chemical,5\n" + back
    assert arcs(read(write(text))) == {("A", "B"): 3, ("B", "C"): 2, ("C", "B"): 7}


@pytest.mark.parametrize(
    ("heading", "repeats", "weight"),
    [("n", None, 1.5), ("n", "mean", 0.75), ("FLNe", None, 0.75), ("FLNe", "sum", 1.5)],
)
def test_counts_add_up_and_fractions_are_averaged(write, heading, repeats, weight):
    path = write(f"source,target,{heading}\nA,B,1\nB,C,0.25\nA,B,0.5\n")
    assert arcs(read(path, repeats=repeats)) == {("A", "B"): weight, ("B", "C"): 0.25}


def test_columns_of_yes_or_no_deny_edges_and_mark_gap_junctions(write):
    text = "pre,post,connected,electrical\nA,B,True,no\nB,A,False,no\nB,C,True,yes\n"
    assert set(read(write(text)).edges) == {("A", "B"), ("B", "C"), ("C", "B")}


def test_a_rank_is_not_taken_for_the_nodes_numbers(write):
    table = "area,rank,X (mm),Y (mm),volume\nV1,3,0,1,9\nV2,1,2,3,8\nMT,2,4,5,7\n"
    nodes, matrix = write(table, "nodes.csv"), write("0,2,0\n2,0,1\n0,1,0\n", "matrix.csv")
    graph = read(matrix, labels=nodes, positions=nodes)
    assert list(graph.nodes(data="pos")) == [("V1", (0, 1)), ("V2", (2, 3)), ("MT", (4, 5))]
    with pytest.raises(GraphError, match=r"Column rank .* Head it id"):
        read(write("pre,post\n1,2\n2,3\n"), labels=nodes)
    numbered = write(table.replace("rank", "Node ID"), "nodes.csv")
    assert list(read(matrix, labels=numbered)) == ["V2", "MT", "V1"]
    assert set(read(write("pre,post\n1,2\n2,3\n"), labels=numbered).edges) == {
        ("V2", "MT"),
        ("MT", "V1"),
    }


def test_a_name_may_start_like_a_comment(write):
    assert set(read(write("a b {}\nb #c {}\n#c a {}\n")).edges) == {
        ("a", "b"),
        ("b", "#c"),
        ("#c", "a"),
    }


def test_every_line_that_is_left_out_is_in_a_note(write):
    graph = read(write("# by us\nWorm\n" + CLEAN + "source,target,weight\nTotal,,2503.75\n"))
    for reason, line in (("comments", 1), ("title", 2), ("repeated headers", 8), ("totals", 9)):
        assert any(reason in note and f"at {line})" in note for note in graph.graph["notes"])


def test_too_many_edges_are_refused_before_the_text_is_decoded(write, monkeypatch):
    monkeypatch.setitem(limits.LIMITS, "edges", 100)
    monkeypatch.delattr(table_files, "decode")
    with pytest.raises(LimitError, match="edges is past the limit"):
        read(write("A,B\n" * 2000))


def test_too_many_nodes_are_refused_from_some_of_the_rows(write, monkeypatch):
    monkeypatch.setitem(limits.LIMITS, "neurons", 100)
    with pytest.raises(LimitError, match=r"^400 neurons .* at least"):
        read(write("".join(f"a{k},b{k},1\n" for k in range(2000))))
    assert (
        len(read(write("".join(f"a{k % 50},b{k % 50},1\n" for k in range(2000))), directed=True))
        == 100
    )


@pytest.mark.parametrize("cell", ["#DIV/0!", "=2*3"])
def test_spreadsheet_errors_and_uncomputed_formulas_are_named(tmp_path, cell):
    book = openpyxl.Workbook()
    for row in [[None, "A", "B"], ["A", 0, cell], ["B", 2, 0]]:
        book.active.append([None, *row])
    book.save(tmp_path / "book.xlsx")
    with pytest.raises(GraphError, match="cell D2"):
        read(tmp_path / "book.xlsx")


def test_a_numeric_cell_has_no_decimal_mark_to_guess(tmp_path):
    book = openpyxl.Workbook()
    for row in [["pre", "post", "n"], ["A", "B", 1.125], ["B", "C", "2,5"]]:
        book.active.append(row)
    book.save(tmp_path / "book.xlsx")
    assert arcs(read(tmp_path / "book.xlsx")) == {("A", "B"): 1.125, ("B", "C"): 2.5}


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("centres.txt", "V1 1.5 2 3\nV2 4 5 6\n"),
        ("areas.node", "#two areas\n1.5 2 3 1 7 V1\n4 5 6 2 7 V2\n"),
        ("areas.csv", "side,name,x,y,z\nleft,V1,1.5,2,3\nright,V2,4,5,6\n"),
    ],
)
def test_one_file_of_names_and_positions(write, name, text):
    nodes = write(text, name)
    graph = read(write("0 2\n3 0\n"), labels=nodes, positions=nodes)
    assert dict(graph.nodes(data="pos")) == {"V1": (1.5, 2, 3), "V2": (4, 5, 6)}
    assert graph.nodes["V2"].get("side") == ("right" if "side" in text else None)


def test_a_matrix_of_truth_values(write):
    assert arcs(read(write(",A,B\nA,False,True\nB,FALSE,FALSE\n"))) == {("A", "B"): 1}


def test_names_are_kept_as_they_are(write):
    text = "pre-SMA,post-central\npost-central,NA\nNA,007\n007,1_2\n1_2,é\ne\u0301,pre-SMA\n"
    assert list(read(write(text))) == ["pre-SMA", "post-central", "NA", "007", "1_2", "é"]
    assert list(read(write("pre,post\n720575940621039145,720575940621039146\n"))) == [
        720575940621039145,
        720575940621039146,
    ]


def test_an_edge_is_not_mistaken_for_the_header(write):
    assert len(read(write("A,B\nB,A\npre-SMA,post-central\nA,C\nC,B\n"))) == 5


def test_columns_can_be_chosen(write):
    assert arcs(read(write("a,b,c,d\n1,2,3,4\n"), "A", source="d", target=2)) == {(4, 2): 1}
    assert arcs(read(write("A pp B\nB pp C\n", "net.sif"))) == {("A", "B"): 1, ("B", "C"): 1}


def test_notes_say_what_was_assumed(write):
    notes = " ".join(read(write("from,to,n,kind\nA,B,1,x\nA,B,2,y\n")).graph["notes"])
    for fact in ("weights are from 'n'", "not used: kind", "were added", "directed=false"):
        assert fact in notes


def test_options_without_effect_are_refused(write):
    for option in ({"variable": "W"}, {"senders": "rows"}, {"sheet": "1"}):
        with pytest.raises(GraphError, match=next(iter(option))):
            read(write(CLEAN), **option)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize(
    ("ending", "pack"), [("", bytes), (".gz", gzip.compress), (".bz2", bz2.compress)]
)
def test_encodings_and_packing(tmp_path, encoding, ending, pack):
    path = tmp_path / f"graph.CSV{ending}"
    path.write_bytes(pack(CLEAN.replace("A", "Área").encode(encoding)))
    assert read(path)["Área"]["B"]["weight"] == 1.5


def test_spreadsheets(tmp_path):
    book, path = openpyxl.Workbook(), tmp_path / "book.xlsx"
    book.active.append(["Read me first"])
    sheet = book.create_sheet("adult")
    for row in [
        [],
        ["Title"],
        ["pre", "post", "synapses"],
        *([*e, w] for e, w in NUMBERED.items()),
    ]:
        sheet.append([None, *row])
    book.save(path)
    assert arcs(read(path)) == NUMBERED
    book.copy_worksheet(sheet).title = "larva"
    book.save(path)
    with pytest.raises(GraphError, match=r"2 sheets.*sheet=adult"):
        read(path)
    assert arcs(read(path, sheet="larva")) == NUMBERED


@pytest.mark.parametrize(
    "labels",
    [
        "A\nB\nC\n",
        "A,B,C",
        "A B C\n",
        "Region\nA\nB\nC\n",
        "0\nA\nB\nC\n",
        ",0\n0,A\n1,B\n2,C\n",
        "id,side,name\n3,left,C\n1,left,A\n2,right,B\n",
        "1 A\n2 B\n3 C\n",
    ],
)
@pytest.mark.parametrize(
    "text",
    [
        "0,1.5,0\n2,0,2500\n0.25,0,0\n",
        "0 1 1.5\n1 0 2\n1 2 2500\n2 0 .25\n",
        "1 2 1.5\n2 1 2\n2 3 2500\n3 1 .25\n",
    ],
)
def test_labels(write, text, labels):
    assert arcs(read(write(text), labels=write(labels, "labels.txt"))) == ARCS


def test_names_that_are_partly_numbers(write):
    labels = write("V1\n17\nMT\n35\n", "labels.txt")
    assert list(read(write("from,to\n1,4\n"), labels=labels)) == ["V1", "17", "MT", "35"]


def test_labels_add_the_nodes_that_no_edge_mentions(write):
    labels = write("left V1\nleft V2\nleft V3\n", "labels.txt")
    graph = read(write("from,to\n3,1\n"), labels=labels)
    assert len(graph) == 3 and list(graph.edges) == [("left V3", "left V1")]
    graph = read(write("pre,post\na,A\n"), labels=write("B\nA\na\n", "labels.txt"))
    assert list(graph) == ["B", "A", "a"] and list(graph.edges) == [("a", "A")]


@pytest.mark.parametrize(
    ("text", "labels"),
    [
        ("0,1\n5,0\n", "A\nB\nC\n"),
        ("0,1\n5,0\n", "A\nA\n"),
        ("pre,post\n0,1\n", "Title\nA\nB\n"),
        (CLEAN, "X\nY\nZ\n"),
    ],
)
def test_labels_that_do_not_fit(write, text, labels):
    with pytest.raises(GraphError, match=r"labels\.txt"):
        read(write(text), labels=write(labels, "labels.txt"))


@pytest.mark.parametrize(
    "places",
    [
        "C,5,6\nA,1.5,2\nB,3,4\nD,0,0\n",
        "Centres\ny;Name;x;size\n6;C;5;9\n2;A;1,5;9\n4;B;3;9\n",
        "1.5 2\n3 4\n5 6\n",
        "1 1.5 2\n2 3 4\n3 5 6\n",
    ],
)
def test_positions(write, places):
    graph = read(write(",A,B,C\nA,0,1,0\nB,1,0,1\nC,0,1,0\n"), positions=write(places, "xy.csv"))
    assert positions(graph).tolist() == [[1.5, 2], [3, 4], [5, 6]]


@pytest.mark.parametrize(
    "places",
    ["A,1,2\nB,3,4\n", "c,1,2\nb,3,4\na,5,6\n", "1,2\n3,4\n5,6\n", "A,1,2\nB,3,nan\nC,5,6\n"],
)
def test_positions_that_do_not_fit(write, places):
    with pytest.raises(GraphError, match=r"xy\.csv"):
        read(write(CLEAN), positions=write(places, "xy.csv"))


@contextlib.contextmanager
def scratch(*texts):
    with tempfile.TemporaryDirectory() as folder:
        paths = [Path(folder) / f"{k}.csv" for k in range(len(texts))]
        for path, text in zip(paths, texts, strict=True):
            path.write_bytes(text.encode())
        yield paths


@settings(max_examples=250)
@given(
    n=st.integers(2, 7),
    seed=st.integers(0, 9999),
    separator=st.sampled_from([",", ";", "\t", " "]),
    style=st.sampled_from(["edges", "header", "matrix", "labelled"]),
    named=st.booleans(),
    title=st.sampled_from(["", "Connections\n", "# our own, of 2020\n\n", "Adult worm\n\n"]),
    footer=st.sampled_from(["", "\n\n", "\nSource: our own careful tracing of all the slices\n"]),
)
def test_a_table_is_read_rightly_or_asked_about(n, seed, separator, style, named, title, footer):
    rng = np.random.default_rng(seed)
    matrix = rng.choice([0, 0, 1, 2, 3, 0.5], (n, n)) * (1 - np.eye(n))
    names = [f"c{k}" if named and style != "matrix" else k for k in range(n)]
    expected = {(names[a], names[b]): matrix[a, b] for a, b in np.argwhere(matrix)}
    assume(len(expected) > 3)  # Fewer rows cannot outvote a title and a footer.
    cells = [[f"{value:g}" for value in row] for row in matrix]
    edges = [[a, b, f"{weight:g}"] for (a, b), weight in expected.items()]
    rows = {
        "edges": edges,
        "header": [["w", "To", "From"], *(edge[::-1] for edge in edges)],
        "matrix": cells,
        "labelled": [
            ["area", *names],
            *([name, *row] for name, row in zip(names, cells, strict=True)),
        ],
    }[style]
    text = title + "".join(separator.join(map(str, row)) + "\n" for row in rows) + footer
    with scratch(text.replace(".", ",") if separator == ";" else text) as [path]:
        try:
            assert arcs(read(path)) == expected
        except GraphError as error:
            assert any(f"{key}=" in str(error) for key in ("form", "directed", "header"))


CELLS = [
    "",
    "0",
    "1",
    "2",
    "3",
    "1.5",
    "1,5",
    "-1",
    "A",
    "B",
    "a",
    "nan",
    "inf",
    "1e308",
    "pre",
    "post",
]
CELLS += ["weight", '"', "#", "x", "y", "name", "Undirected", "²", "{}"]
TABLES = st.builds(
    lambda rows, separator: "\n".join(separator.join(row) for row in rows),
    st.lists(st.lists(st.sampled_from(CELLS), max_size=4), max_size=5),
    st.sampled_from([",", ";", "\t", " "]),
)
OPTIONS = [{}, {}, {"form": "edges"}, {"form": "matrix"}, {"header": True}, {"header": False}]
OPTIONS += [
    {"weight": "3"},
    {"senders": "columns"},
    {"directed": False},
    {"source": 2, "target": 1},
]


@settings(max_examples=400)
@given(TABLES | st.text(max_size=30), st.sampled_from(OPTIONS))
def test_any_table_gives_a_finite_graph_or_a_message(text, options):
    with scratch(text) as [path], contextlib.suppress(CortexsimError):
        graph = read(path, **options)
        assert graph.edges and np.isfinite(nx.to_numpy_array(graph)).all()


@settings(max_examples=200)
@given(
    st.sampled_from(["A,B\nB,A\n", "0,1\n1,0\n", "pre,post\n1,2\n"]),
    TABLES,
    st.sampled_from(["labels", "positions"]),
)
def test_any_node_file_keeps_the_edges_or_gives_a_message(text, nodes, option):
    with scratch(text, nodes) as [path, other], contextlib.suppress(CortexsimError):
        graph = read(path, **{option: other})
        assert graph.number_of_edges() == 1 and np.isfinite(positions(graph)).all()
