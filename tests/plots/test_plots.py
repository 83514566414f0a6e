import base64
import inspect
import io
from xml.etree import ElementTree

import matplotlib.pyplot as plt
import numpy as np
import pytest
import sympy
from IPython.core.formatters import DisplayFormatter
from PIL import Image
from scipy import sparse

from courselib import MarkovChain, ModelError, RewardProcess, examples, plots
from courselib.engine.text import brief_number
from courselib.plots import svg

NAMES = ["<b>&$_%", "_$x$"]
CHAIN = MarkovChain([["1/2", "1/2"], [0, 1]], NAMES)
PROCESS = RewardProcess(CHAIN, [0, 1], "1/2")
ARGUMENTS = {
    "absorption_time": (CHAIN, NAMES[0], 10),
    "bars": (PROCESS.values(),),
    "cobweb": (1, "1/2", 0, 4),
    "convergence": (CHAIN, 10),
    "curves": ([1, 2], dict.fromkeys(NAMES, [3, 4])),
    "diagram": (CHAIN,),
    "iterates": (PROCESS, 5),
    "iteration_error": (PROCESS, 5),
    "path": (CHAIN, NAMES),
    "pattern": (CHAIN,),
    "prediction": (CHAIN, NAMES[0], 5),
    "running_mean": (CHAIN, [0, 1], CHAIN.simulate(NAMES[0], 9, paths=2, seed=1)),
    "spectrum": (CHAIN,),
    "values": (PROCESS,),
}
PLOTS = sorted(set(plots.__all__) - {"colour"})
NAMING_STATES = ["bars", "curves", "diagram", "iterates", "path", "pattern", "prediction", "values"]


def heights(shapes):
    return shapes.points[:, 2, 1]


def as_svg(panel):
    return ElementTree.fromstring(f"<svg>{svg.paint(panel, 600, 350)}</svg>")


@pytest.mark.parametrize("name", PLOTS)
def test_a_plot_as_last_expression_shows_one_small_picture_with_alt_text(name):
    ax = getattr(plots, name)(*ARGUMENTS[name])
    data, metadata = DisplayFormatter().format(ax)
    picture = base64.b64decode(data["image/png"])
    assert data["text/plain"] == "<Figure>"
    assert plt.get_fignums() == []  # nothing is left for the notebook to show again
    assert len(picture) < 30_000
    assert Image.open(io.BytesIO(picture)).convert("RGBA").getpixel((0, 0)) == (255, 255, 255, 255)
    assert len(metadata["image/png"]["alt"]) > 20
    assert name == "diagram" or name == "curves" or (ax.get_xlabel() and ax.get_ylabel())


@pytest.mark.parametrize("name", PLOTS)
def test_a_plot_draws_on_the_axes_that_it_is_given(name):
    figure, ax = plt.subplots()
    assert getattr(plots, name)(*ARGUMENTS[name], ax=ax, title="mine") is ax
    assert (ax.get_title(), plt.get_fignums()) == ("mine", [figure.number])
    assert list(inspect.signature(getattr(plots, name)).parameters)[-1] == "ax"


@pytest.mark.parametrize("name", NAMING_STATES)
def test_names_show_as_typed_in_both_painters(name):
    saved = io.StringIO()
    with plt.rc_context({"svg.fonttype": "none"}):
        getattr(plots, name)(*ARGUMENTS[name]).figure.savefig(saved, format="svg")
    assert set(NAMES) <= set(ElementTree.fromstring(saved.getvalue()).itertext())
    live = as_svg(getattr(plots, name).panel(*ARGUMENTS[name]))
    assert set(NAMES) <= {"".join(text.itertext()) for text in live.iter("text")}


@pytest.mark.parametrize("log", [False, True])
def test_the_svg_painter_puts_a_point_level_with_its_ticks(log):
    picture = as_svg(plots.curves.panel([0, 2, 4], {"y": [100, 1, 0.01] if log else [0, 1, 4]}, logy=log))
    line = next(picture.find("g/svg").iter("path")).get("d")
    x, y = map(float, line[1:].split()[2:4])
    ticks = [(text.text, text.get("text-anchor"), text) for text in picture.iter("text")]
    (below,), (beside,) = (
        [text for *key, text in ticks if key == wanted] for wanted in (["2", None], ["1", "end"])
    )
    assert x == pytest.approx(float(below.get("x")), abs=0.2)
    assert y == pytest.approx(float(beside.get("y")) - 0.35 * 12, abs=0.2)


def test_prediction_draws_the_slides_marriage_table():
    ax = plots.prediction(examples.marriage(), ["1/2", "1/2"], 5)
    assert list(ax.lines[0].get_ydata()) == [0.5, 0.25, 0.125, 0.0625, 0.03125, 0.015625]
    assert ax.lines[0].get_color() == plots.colour(0)


@pytest.mark.parametrize("chain", [examples.weather(), examples.cycle(), examples.gamblers_ruin()])
def test_convergence_draws_the_exact_errors(chain):
    limit = chain.cesaro_limit().to_numpy()
    for line, at in zip(
        plots.convergence.panel(chain, 7).lines, (chain.power, chain.cesaro_average), strict=True
    ):
        assert line.points[:, 1] == pytest.approx([abs(at(t).to_numpy() - limit).max() for t in range(1, 8)])


def test_the_running_mean_leaves_out_the_start_and_the_burn_in():
    path = ["wet", "wet", "dry", "wet", "wet"]
    for f in ([0, 6], {"dry": 0, "wet": 6}, lambda state: 6 * (state == "wet")):
        mean, stationary = plots.running_mean(examples.weather(), f, path, burn_in=1).lines
        assert list(mean.get_ydata()) == [0, 3, 4]
        assert stationary.get_ydata() == pytest.approx(6 * 3 / 7)


def test_the_time_to_marry_is_geometric():
    bars = plots.absorption_time.panel(examples.marriage("1/4"), "never married", 6).marks[0]
    assert heights(bars) == pytest.approx([0] + [0.25 * 0.75**k for k in range(6)])


def test_values_follow_their_formula_in_gamma():
    line = plots.values.panel(PROCESS.with_gamma(sympy.Symbol("gamma"))).lines[0]
    gamma, value = line.points.T
    assert value == pytest.approx(gamma / ((1 - gamma) * (2 - gamma)))


def test_the_error_of_one_state_meets_its_bound():
    error, bound = plots.iteration_error.panel(RewardProcess([[1]], [1], "1/2"), 5).lines
    assert list(error.points[:, 1]) == list(bound.points[:, 1]) == [2 / 2**step for step in range(6)]


def test_the_spectrum_tells_the_unit_circle_from_the_graph_and_not_by_a_tolerance():
    nearly_a_flip = examples.two_state(1, 1 - sympy.Rational(1, 10**14))
    for chain, count in ((examples.cycle(5), 5), (nearly_a_flip, 1), (examples.gamblers_ruin(), 2)):
        (outer,) = (line for line in plots.spectrum(chain).lines if line.get_label() == "on the circle")
        assert np.hypot(*outer.get_xydata().T) == pytest.approx([1] * count)


@pytest.mark.parametrize("kind", [np.array, sympy.Matrix, sparse.csr_array, list])
def test_a_pattern_has_rows_going_down(kind):
    panel = plots.pattern.panel(kind([[0, 1e-30, 0], [0, 0, 2]]))
    assert panel.marks[-1].points.mean(axis=1) == pytest.approx(np.array([[1, 0], [2, 1]]))
    assert panel.span(1)[0] > panel.span(1)[1]


def test_a_large_sparse_chain_gets_shortened_views():
    count = 20_000
    ring = MarkovChain(sparse.csr_array(sparse.eye(count, k=1) + sparse.eye(count, k=1 - count)))
    assert sum(len(mark.points) for mark in plots.pattern.panel(ring).marks) <= 60 * 60
    assert plots.bars.panel(ring.predict(9000, 1)).x.names[-1] == 9001
    assert [line.label for line in plots.prediction.panel(ring, 50, 7).lines] == [
        str(s) for s in range(50, 58)
    ]


@pytest.mark.parametrize(
    ("draw", "mend"),
    [
        (lambda: plots.prediction(examples.two_state(), 1, 5), "subs"),
        (lambda: plots.bars(examples.two_state().stationary_distribution()), "subs"),
        (lambda: plots.bars([1, 2]), "dict"),
        (lambda: plots.bars({"a": 1}, compare=[2]), "dict"),
        (lambda: plots.curves([1, 2], [3, 4]), "dict"),
        (lambda: plots.spectrum(MarkovChain(sparse.eye(501, format="csr"))), "500"),
        (lambda: plots.convergence([[1]], 5), "MarkovChain"),
        (lambda: plots.values(CHAIN), "RewardProcess"),
        (lambda: plots.iterates(CHAIN, 5), "RewardProcess"),
        (lambda: plots.convergence(CHAIN, 10**9), "fewer"),
        (lambda: plots.prediction(CHAIN, NAMES[0], -1), "whole number"),
        (lambda: plots.path(CHAIN, ["fog"]), "fog"),
        (lambda: plots.running_mean(CHAIN, [0, 1], NAMES, burn_in=5), "more steps"),
        (lambda: plots.absorption_time(examples.flip(), 1, 5), "no absorbing state"),
        (lambda: plots.iteration_error(PROCESS.with_gamma(1), 5), "below 1"),
        (lambda: plots.curves([1, 2], {"y": [1]}), "one for each"),
        (lambda: plots.pattern([1, 2]), "rows and columns"),
    ],
)
def test_what_cannot_be_drawn_is_refused_with_the_mend_and_leaves_no_figure(draw, mend):
    with pytest.raises(ModelError, match=mend):
        draw()
    assert plt.get_fignums() == []


def test_a_probability_is_never_rounded_to_certainty_or_to_zero():
    assert [brief_number(x) for x in (0.9999, 1 - 1e-12, 1.0, 1e-17, -0.0)] == [
        "0.9999",
        "≈1",
        "1",
        "1e-17",
        "0",
    ]
