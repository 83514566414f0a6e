"""Drawing givens, and the families of chains on which functions are tried."""

import random

import numpy as np
import pytest
import sympy
from hypothesis import given as for_all
from hypothesis import strategies as st

from courselib import MarkovChain, questions
from courselib.questions import givens

ROWS = [["1/2", "1/4", "1/4"], [0, 1, 0], [0.9, 0, 0.1]]


@for_all(st.integers(), st.lists(st.integers(3, 12), min_size=1))
def test_a_drawn_matrix_keeps_its_zeros_and_takes_the_denominators_asked_for(seed, over):
    drawn = givens.draw(random.Random(seed), ROWS, over=over)
    assert [[bool(entry) for entry in row] for row in drawn] == [
        [bool(entry) for entry in row] for row in ROWS
    ]
    for row in drawn:
        assert sum(row) == 1 and min(row) >= 0
        assert any(all(total % entry.q == 0 for entry in row) for total in over)
    assert givens.given(givens.typed(drawn)) == drawn


def test_any_fraction_or_decimal_in_quotes_becomes_exact_and_other_text_stays():
    numbers = questions.given(["1/8", "1 / 8", "0.125", ".125", "1.25e-1"])
    assert numbers == [sympy.Rational(1, 8)] * 5
    wording = ["101", "1,2", "2.5%", "HHT", "the end.", "e", "1.2.3"]
    assert questions.given(wording) == wording


@pytest.mark.parametrize("seed", range(3))
def test_each_family_holds_chains_of_its_kind(seed):
    families = {
        kind: [MarkovChain(A) for A in questions.chain_family(kind, seed).values()]
        for kind in ("any", "irreducible", "absorbing")
    }
    assert {chain.period for chain in families["irreducible"]} >= set(range(1, 8))
    assert {len(chain.closed_classes) for chain in families["any"]} >= {1, 2}
    for chain in families["absorbing"]:
        assert np.isfinite(chain.absorption_times()).all() and len(chain.absorbing_states) < len(chain)
