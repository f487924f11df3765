"""Sample matrices in files, as programs save them and as people type them."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import io

import cortexsim as cs
from cortexsim.errors import DataError, SettingError
from cortexsim.io.tables import read_table
from cortexsim.stimuli import Stimuli
from cortexsim.stimuli.tabular import samples_in

X = np.random.default_rng(0).normal(size=(30, 3)).round(4)
EXPECTED = Stimuli.from_array(X)


def table(line="{a},{b},{c}", above="", below=""):
    rows = [
        line.format(
            a=a,
            b=b,
            c=c,
            k=k,
            shuffled=7 * k % 30,
            kind=k % 3,
            pet=["cat", "dog"][k % 2],
            clock=round(k / 256, 3),
            trial_time=k % 15 / 8,
        )
        for k, (a, b, c) in enumerate(X)
    ]
    return above + "\n".join(rows) + "\n" + below


def read(folder, text, **options):
    (folder / "x.csv").write_text(text, encoding="utf-8")
    return Stimuli.from_file(folder / "x.csv", **options)


@pytest.mark.parametrize(
    "text",
    [
        table(),
        table(above="a,b,c\n"),
        table(above="0,1,2\n"),
        table(above="Recording 7\n\nDate,2024\na,b,c\nmV,mV,mV\n", below="\nChecked by eye\n"),
        table("{a};{b};{c}", "a;b;c\n").replace(".", ","),
        table("{a}\t{b}\t{c}"),
        table("  {a}   {b} {c}"),
        table("{k},{a},{b},{c}"),
        table("{k}.5,{a},{b},{c}", "t,a,b,c\n"),
        table("{k}.0,{a},{b},{c}", ",0,1,2\n"),
        table("{shuffled},{a},{b},{c}", ",a,b,c\n"),
        table('"{shuffled}" {a} {b} {c}', '"a" "b" "c"\n'),
        table("{a},{b},{c},{pet}"),
        table("#{k},{a},{b},{c}", "name,a,b,c\n"),
        table(above="refractive index,time,target\n"),
        table("{clock},{a},{b},{c}"),
        table("{trial_time},{a},{b},{c}", "Time (s),a,b,c\n"),
        table(above="".join(f"Setting {k}: on\n" for k in range(3)) + "a,b,c\n"),
        table("target,{a},{b},{c}"),
        table("{pet},{a},{b},{c}", "name,400,410,420\n", "Total,1,2,3\n"),
        table("{pet},{a},{b},{c}", "name,a,b,c\n", "Mean,0,0,0\nStd Dev,1,1,1\nMax,2,2,2\n"),
        table("{kind},{a},{b},{c}", "# Label,a,b,c\n"),
        table("{a},{shuffled},{b},{c},{kind}", "a,cell_id,b,c,class\n"),
    ],
)
def test_tables_give_the_clean_matrix(tmp_path, text):
    stimuli = read(tmp_path, text)
    np.testing.assert_array_equal(stimuli.samples, EXPECTED.samples)
    assert stimuli.held_out is None


def test_columns_left_out_are_noted_and_can_be_chosen(tmp_path):
    text = table("{k},{a},{b},{c},{pet}", "t,a,b,c,pet\n")
    assert "t, pet" in read(tmp_path, text).notes[0]
    chosen = read(tmp_path, text, columns=["c", 0])
    np.testing.assert_allclose(chosen.whitening.mean, [X[:, 2].mean(), 14.5])
    with pytest.raises(SettingError, match="Did you mean 'pet'"):
        read(tmp_path, text, columns=["pets"])


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (table(above="1,NA,3\n"), "Line 1 .* 'NA' in column 2"),
        (table(above="NA,NA,NA\n"), "Line 1 .* 'NA' in column 1"),
        (table(above=",2,3\n"), "Line 1 .* '' in column 1"),
        (table(below="1,2\n"), "Line 31 .* 2 cells"),
        (table(below="1,2,3,4\n"), "Line 31 .* 4 cells"),
        (table(below="x,y,z\n1,2,3\n"), "Line 31 .* 'x'"),
        (table(above="a,b,c\n" + "#DIV/0!,#DIV/0!,1\n" * 5), "Line 2 .* '#DIV/0!'"),
        (table(above="a,b,c\n" + "n.d.,n.d.,n.d.\n" * 5), "Line 3 .* 'n.d.'"),
        ("@RELATION t\n@ATTRIBUTE a NUMERIC\n@DATA\n" + table(), "not read"),
        ("a,b,c\n", "no rows of numbers"),
        ("", "empty"),
    ],
)
def test_faults_are_named_by_line(tmp_path, text, cause):
    with pytest.raises(DataError, match=cause):
        read(tmp_path, text)


@given(
    st.lists(st.lists(st.sampled_from(["1", "0", "2.5", "-7", "", "id", "x", "NA"]), max_size=4))
)
def test_any_table_gives_finite_samples_or_our_error(tmp_path_factory, rows):
    try:
        stimuli = read(tmp_path_factory.getbasetemp(), "\n".join(map(",".join, rows)))
    except cs.CortexsimError as error:
        assert str(error)
    else:
        assert np.isfinite(stimuli.samples).all()


def test_array_files(tmp_path):
    np.save(tmp_path / "x.npy", X)
    io.savemat(tmp_path / "x.mat", {"X": X, "labels": np.arange(30), "rate": 2})
    np.savez(tmp_path / "x.npz", train=X, test=X[:9])
    for name, options in (("x.npy", {}), ("x.mat", {}), ("x.npz", {"variable": "train"})):
        stimuli = Stimuli.from_file(tmp_path / name, **options)
        np.testing.assert_array_equal(stimuli.samples, EXPECTED.samples)
    with pytest.raises(DataError, match="several arrays"):
        Stimuli.from_file(tmp_path / "x.npz")
    with pytest.raises(SettingError, match="columns does not apply"):
        Stimuli.from_file(tmp_path / "x.npy", columns=[0])
    np.save(tmp_path / "wide.npy", X.T)
    with pytest.raises(DataError, match="transposed"):
        Stimuli.from_file(tmp_path / "wide.npy")


@pytest.mark.parametrize("first", ["400,410,420", "17,3,42", "400.5,410.5,420.5"])
def test_a_header_of_numbers_is_asked_about(tmp_path, first):
    text = table(above=first + "\n")
    with pytest.raises(DataError, match="Set header"):
        read(tmp_path, text)
    np.testing.assert_array_equal(read(tmp_path, text, header=True).samples, EXPECTED.samples)
    assert read(tmp_path, text, header=False).count == 31


def test_matlab_keeps_samples_in_columns(tmp_path):
    patches = np.random.default_rng(0).normal(size=(50, 3, 3))
    expected, path = Stimuli.from_array(patches).samples, tmp_path / "x.mat"
    io.savemat(path, {"X": np.moveaxis(patches, 0, -1)})
    np.testing.assert_array_equal(Stimuli.from_file(path).samples, expected)
    io.savemat(path, {"X": np.column_stack([patch.ravel(order="F") for patch in patches])})
    with pytest.raises(DataError, match="sample_axis"):
        Stimuli.from_file(path)
    stimuli = Stimuli.from_file(path, patch_shape=(3, 3), sample_axis=-1)
    np.testing.assert_array_equal(Stimuli.from_record(*stimuli.record()).samples, expected)


@settings(max_examples=150)
@given(
    seed=st.integers(0, 9999),
    shape=st.tuples(st.integers(8, 40), st.integers(2, 6)),
    separator=st.sampled_from([",", ";", "\t", " "]),
    title=st.sampled_from(["", "Recording\n", "# of mouse 3\n\n"]),
    has_header=st.booleans(),
    index=st.sampled_from([None, ("", ""), ("s", "s"), ("s", "#"), ("#", "#")]),
)
def test_no_sample_is_lost_or_invented(
    tmp_path_factory, seed, shape, separator, title, has_header, index
):
    x = np.random.default_rng(seed).laplace(size=shape).round(4)
    rows = [list("abcdef"[: shape[1]])] * has_header + [[f"{v:.4f}" for v in row] for row in x]
    if index:
        names = ["id"] * has_header + [f"{index[k % 2]}{k}" for k in range(len(x))]
        rows = [[name, *row] for name, row in zip(names, rows, strict=True)]
    text = title + "".join(separator.join(row) + "\n" for row in rows)
    path = tmp_path_factory.getbasetemp() / "x.csv"
    path.write_text(text.replace(".", ",") if separator == ";" else text)
    try:
        np.testing.assert_array_equal(samples_in(read_table(path, "samples"), None, None)[0], x)
    except DataError as error:
        assert "Set header" in str(error)
