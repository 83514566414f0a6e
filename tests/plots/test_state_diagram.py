import base64
import io
from itertools import combinations
from xml.etree import ElementTree

import matplotlib.pyplot as plt
import numpy as np
import pytest
import sympy
from hypothesis import given, settings
from hypothesis import strategies as st
from matplotlib.colors import to_rgb
from PIL import Image
from scipy import sparse

from courselib import MarkovChain, ModelError, examples, plots
from courselib.plots.style import text_width

AWKWARD = "<b>&$_%"
LONG = [
    "a rather long name for a state",
    "unemployed_and_looking",
    AWKWARD,
    "$x$",
    "never married",
    7,
    (1, 2),
    "",
]


def labels(ax):
    return [text.get_text() for text in ax.texts]


def overlaps(ax):
    """The pairs of labels that touch, and those cut off by the figure, as matplotlib draws them."""
    ax.figure.canvas.draw()
    boxes = [(text.get_text(), text.get_window_extent()) for text in ax.texts if text.get_text()]
    page = ax.figure.bbox
    cut_off = [name for name, box in boxes if not (page.contains(*box.min) and page.contains(*box.max))]
    return cut_off + [(a, b) for (a, one), (b, other) in combinations(boxes, 2) if one.overlaps(other)]


def complete(states):
    counts = np.random.default_rng(0).integers(1, 30, (len(states), len(states)))
    return MarkovChain(counts.tolist(), states, normalize=True)


def in_symbols(count):
    rows = [list(sympy.symbols(f"p{i}_1:{count}")) for i in range(count)]
    return MarkovChain([[*row, 1 - sum(row)] for row in rows])


@pytest.mark.parametrize(
    "chain",
    [complete(range(count)) for count in (1, 2, 3, 5, 8)]
    + [complete(LONG[:3]), complete(LONG), in_symbols(4), examples.gamblers_ruin(7, sympy.Symbol("p"))]
    + [examples.tennis()],
)
def test_no_labels_overlap(chain):
    assert overlaps(chain.draw()) == []


def test_labels_stay_apart_on_small_axes():
    _, (left, _) = plt.subplots(1, 2, figsize=(7, 3.5))
    assert overlaps(plots.diagram(complete(range(6)), ax=left)) == []


@settings(max_examples=25)
@given(st.integers(2, 8), st.floats(0.1, 0.9), st.integers(0, 1000), st.booleans())
def test_labels_of_random_chains_keep_clear_of_each_other(count, density, seed, long_names):
    rng = np.random.default_rng(seed)
    counts = (rng.random((count, count)) < density) * rng.integers(1, 99, (count, count))
    counts[range(count), rng.integers(0, count, count)] += 1
    panel = plots.diagram.panel(MarkovChain(counts, LONG[:count] if long_names else None, normalize=True))
    texts = [mark for mark in panel.marks if getattr(mark, "text", "")]
    sizes = [(text_width(mark.text, mark.size), mark.size * (mark.text.count("\n") + 1)) for mark in texts]
    assert len(texts) >= np.count_nonzero(counts) + count - 1
    for (a, one), (b, other) in combinations(zip(texts, sizes, strict=True), 2):
        assert (abs(a.points - b.points) >= np.add(one, other) / 2).any()


def test_each_arrow_runs_from_its_row_to_its_column_and_carries_its_probability():
    panel = plots.diagram.panel(examples.weather())
    at = {mark.text: mark.points[0] for mark in panel.marks if hasattr(mark, "text")}
    for label, source, target in (("1/4", "dry", "wet"), ("1/3", "wet", "dry")):
        arrow = min(panel.lines, key=lambda line: np.hypot(*(line.points - at[label]).T).min())
        to_source, to_target = (
            np.hypot(*(arrow.points[[0, -1]] - at[state]).T) for state in (source, target)
        )
        assert to_source[0] < to_target[0]
        assert to_target[1] < to_source[1]


def test_classes_transient_states_and_absorbing_states_are_marked():
    ax = examples.gamblers_ruin(3).draw()
    assert [label for label in labels(ax) if "class" in label] == ["class 1", "class 2", "class 2", "class 3"]
    rims = [line for line in ax.lines if np.allclose(*line.get_xydata()[[0, -1]])]
    assert [rim.is_dashed() for rim in rims] == [False, False, True, True, False, False]
    assert not any("class" in label for label in labels(examples.triangle().draw()))


def test_a_diagram_saves_as_svg_and_pdf_with_names_as_typed(tmp_path):
    figure = complete([AWKWARD, "$x$"]).draw().figure
    with plt.rc_context({"svg.fonttype": "none"}):
        figure.savefig(tmp_path / "chain.svg")
    figure.savefig(tmp_path / "chain.pdf")
    assert {AWKWARD, "$x$"} <= set(ElementTree.parse(tmp_path / "chain.svg").getroot().itertext())
    assert (tmp_path / "chain.pdf").read_bytes().startswith(b"%PDF")


def test_a_sparse_chain_is_drawn_like_its_dense_twin():
    matrix = examples.triangle().matrix.to_numpy()
    assert labels(MarkovChain(sparse.csr_array(matrix)).draw()) == labels(MarkovChain(matrix).draw())


def test_given_positions_are_kept():
    ax = examples.weather().draw(positions={"dry": (0, 0), "wet": (0, 5)})
    dry, wet = (text.get_position() for text in ax.texts[:2])
    assert dry[0] == wet[0]
    assert dry[1] < wet[1]


@pytest.mark.parametrize(
    ("chain", "options", "mend"),
    [
        (examples.cycle(31), {}, "plots.pattern"),
        (examples.weather(), {"positions": {"dry": (0, 0)}}, "no place for 'wet'"),
        (examples.weather(), {"positions": {"dry": (0, 0), "wet": (0, 0)}}, "apart"),
        (examples.weather(), {"positions": {"dry": 0, "wet": "left"}}, r"\(x, y\)"),
        (examples.weather(), {"highlight": ["foggy"]}, "foggy"),
        ([[1]], {}, "MarkovChain"),
    ],
)
def test_what_cannot_be_drawn_is_refused_with_the_mend(chain, options, mend):
    with pytest.raises(ModelError, match=mend):
        plots.diagram(chain, **options)
    assert plt.get_fignums() == []


def test_each_state_keeps_its_own_fill_in_the_stored_picture():
    ax = MarkovChain(np.full((8, 8), 1 / 8)).draw()
    data, _ = ax._repr_mimebundle_()
    image = Image.open(io.BytesIO(base64.b64decode(data["image/png"]))).convert("RGB")
    areas = np.array([shade for count, shade in image.getcolors() if count > 1000])
    for position in range(8):
        fill = 255 * (0.84 + 0.16 * np.array(to_rgb(plots.colour(position))))
        assert abs(areas - fill).max(axis=1).min() < 2


def test_a_matrix_typed_in_decimals_is_labelled_in_decimals_throughout():
    ax = MarkovChain([["0.85", "0.15"], ["0.2", "0.8"]], ["a", "b"]).draw()
    assert sorted(text.get_text() for text in ax.texts) == ["0.15", "0.2", "0.8", "0.85", "a", "b"]
