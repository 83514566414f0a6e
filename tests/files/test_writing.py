import csv

import numpy as np
import pytest
import sympy
from hypothesis import example, given, settings
from hypothesis import strategies as st

from courselib import MarkovChain, ModelError, examples, fit, read_chain

AWKWARD = [
    "",
    " ",
    "1",
    "007",
    "1/2",
    "from",
    "Total",
    "a",
    "A",
    "=a'",
    "'a'",
    "a;b",
    "a\nb",
    "e\u0301",
    "é",
    "-",
]
LABELS = st.one_of(
    st.sampled_from(AWKWARD),
    st.integers(-3, 3),
    st.text(st.characters(codec="utf-8", exclude_characters="\0"), max_size=4),
    st.text("=+-@'\",;|\t\r\n\\ 1a", max_size=4),
)


@settings(max_examples=200)
@example(AWKWARD, 0, ".csv")
@given(
    st.lists(LABELS, min_size=1, max_size=4, unique=True),
    st.integers(0, 99),
    st.sampled_from([".csv", ".tsv"]),
)
def test_names_and_fractions_come_back_as_they_were(tmp_path_factory, states, seed, suffix):
    counts = np.random.default_rng(seed).integers(0, 3, (len(states),) * 2) + np.eye(len(states), dtype=int)
    chain = MarkovChain(counts.tolist(), states, normalize=True)
    path = tmp_path_factory.getbasetemp() / f"chain{suffix}"
    chain.to_csv(path)
    assert read_chain(path) == chain


def test_no_cell_starts_a_formula(tmp_path):
    MarkovChain(np.eye(5), ["=1+1", "+a", "-a", "@a", "\t=a"]).to_csv(tmp_path / "m.csv")
    with (tmp_path / "m.csv").open(encoding="utf-8-sig", newline="") as file:
        assert not [cell for row in csv.reader(file) for cell in row if cell[0] in "=+-@\t"]


def test_a_numeric_chain_keeps_its_floats_and_its_rare_moves(tmp_path):
    for chain in (MarkovChain([[1.0, 1e-20], [0.5, 0.5]]), fit(examples.alice())):
        chain.to_csv(tmp_path / "m.csv")
        back = read_chain(tmp_path / "m.csv")
        assert back.states == chain.states
        assert np.allclose(back.matrix, chain.matrix, rtol=1e-14, atol=0)


@pytest.mark.parametrize(
    ("chain", "name", "message"),
    [
        (examples.two_state(), "m.csv", "symbols a, b"),
        (examples.two_state(1 / sympy.sqrt(2), 1), "m.csv", "to_numeric"),
        (MarkovChain(np.eye(2), [(1,), "(1,)"]), "m.csv", "written alike"),
        (examples.flip(), "m.xlsx", "not a workbook"),
    ],
)
def test_what_cannot_be_read_back_is_refused_and_the_old_file_is_kept(tmp_path, chain, name, message):
    (tmp_path / name).write_text("old", encoding="utf-8")
    with pytest.raises(ModelError, match=message):
        chain.to_csv(tmp_path / name)
    assert (tmp_path / name).read_text(encoding="utf-8") == "old"
