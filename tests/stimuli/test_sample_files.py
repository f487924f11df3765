"""Sample matrices in files, as programs save them and as people type them."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import io

import cortexsim as cs
from cortexsim.errors import DataError, SettingError
from cortexsim.stimuli import Stimuli

X = np.random.default_rng(0).normal(size=(30, 3)).round(4)
EXPECTED = Stimuli.from_array(X)


def table(line="{a},{b},{c}", above="", below=""):
    rows = [
        line.format(a=a, b=b, c=c, k=k, shuffled=7 * k % 30, kind=k % 3, pet=["cat", "dog"][k % 2])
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
        table("target,{a},{b},{c}"),
        table("{pet},{a},{b},{c}", "name,400,410,420\n", "Total,1,2,3\n"),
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
