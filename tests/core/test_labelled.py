from html.parser import HTMLParser

import numpy as np
import pytest
import sympy

from courselib import MarkovChain, ModelError, examples

AWKWARD = r"<b>&$_% \(x\)"


def test_distributions_are_rows_and_values_are_columns():
    assert examples.weather().stationary_distribution().to_sympy().shape == (1, 2)
    assert examples.career().values().to_sympy().shape == (3, 1)


def test_conversions_keep_labels_and_entries():
    chain = examples.weather()
    assert chain.matrix.to_pandas().loc["wet", "dry"] == sympy.Rational(1, 3)
    assert MarkovChain(chain.matrix.to_pandas()) == chain
    assert dict(chain.predict("dry", 1).to_pandas()) == dict(chain.predict("dry", 1))
    assert np.asarray(chain.matrix).dtype == float
    assert chain.matrix.to_sparse()[0, 1] == 0.25


def test_a_formula_cannot_become_floats():
    with pytest.raises(ModelError, match="formula in a, b"):
        examples.two_state().stationary_distribution().to_numpy()


def test_results_ask_to_be_converted_before_arithmetic():
    with pytest.raises(TypeError, match="to_numpy"):
        examples.weather().matrix ** 2


def test_a_position_is_not_a_label():
    with pytest.raises(ModelError, match="0 is not among the states. Use one of 'dry', 'wet'"):
        examples.weather().stationary_distribution()[0]


def test_state_names_stay_text_in_html():
    texts, tags = [], []
    parser = HTMLParser()
    parser.handle_data, parser.handle_starttag = texts.append, lambda tag, _: tags.append(tag)
    parser.feed(MarkovChain([[1]], [AWKWARD])._repr_html_())
    assert "".join(texts).count(AWKWARD) == 2
    assert "b" not in tags
    assert all(len(text) == 1 for text in texts if "$" in text or "\\" in text and "from" not in text)


def test_large_results_shorten_themselves():
    chain = MarkovChain(np.full((200, 200), 1 / 200))
    assert len(repr(chain).splitlines()) < 15
    assert "200 states" in chain.stationary_distribution()._repr_html_()


def test_a_fraction_of_thousands_of_digits_prints_as_a_decimal():
    assert "~0.571429" in repr(examples.weather().predict("dry", 10_000))
