"""Demos of reward processes: the discount, and value iteration."""

from collections.abc import Callable
from dataclasses import replace
from functools import lru_cache
from itertools import pairwise
from typing import Any

import numpy as np

from courselib import examples, plots
from courselib.demos.controls import Clock, Group, as_typed, menu, slider
from courselib.demos.editor import MOST_EDITED, chain_control
from courselib.demos.frame import Demo, Scene, View
from courselib.demos.models import Model, process_of, with_numbers
from courselib.demos.shared import ROUNDING, in_brackets
from courselib.engine.errors import ModelError
from courselib.engine.inputs.numbers import has_symbols
from courselib.engine.text import brief_number, listed
from courselib.markov.chain import MarkovChain
from courselib.markov.rewards import RewardProcess
from courselib.plots.panel import Axis, Panel
from courselib.plots.reading import MOST_DENSE
from courselib.plots.rewards import first_iterates
from courselib.plots.style import BLUE, GREY, INK, ORANGE, PALETTE, short

ITERATIONS = 100
GUESSES = ("zero", "rewards", "too high", "mixed")
PROCESSES = {
    "career": examples.career(),
    "marriage": RewardProcess(examples.marriage(), [0, 1], "1/2"),
    "weather": RewardProcess(examples.weather(), [1, -1], "9/10"),
}


def discount(process: Model | None = None, **settings: Any) -> Demo:
    """Move gamma and the rewards, and watch the values and the ranking of the states change.

    The controls are `gamma` and `rewards`. Rewards on transitions have no sliders.

    Examples
    --------
    >>> discount(gamma=0).view.words[:58]
    'V = (2, 0, 4), which ranks skilled > odd jobs > training. '
    """
    return Demo("Discount", discount_scene, PROCESSES, process, **settings)


def discount_scene(model: Model) -> Scene:
    own, on, gamma_slider, note = _read(model)
    reach = abs(own).max(initial=0) or 1
    step = 10.0 ** float(np.floor(np.log10(reach)) - 1)
    end = float(np.ceil(reach / step / 5) * 10 * step)
    editable = zip(model.states, own, strict=True) if 0 < len(own) <= MOST_EDITED else ()
    sliders = {state: slider(f"R({short(state)})", r, -end, end, step) for state, r in editable}

    @lru_cache(maxsize=1)
    def against_gamma(chain: MarkovChain, rewards: tuple) -> Panel:
        return plots.values.panel(on(chain, rewards, 0), scaled=True)

    def view(gamma: float, rewards: tuple, chain: MarkovChain) -> View:
        process = on(chain, rewards, gamma)
        lines = []
        if len(chain) <= MOST_DENSE:  # the curves take a solve for each of many gammas
            some = f" ({len(PALETTE)} of {len(chain)} states)" if len(chain) > len(PALETTE) else ""
            lines.append(replace(against_gamma(chain, rewards), title=f"Value per step{some}", rules=[]))
            lines[0].vertical(gamma)
        try:
            values = process.values()
        except ModelError as error:
            return View([Panel("V is infinite or undefined", "", bare=True), *lines], str(error))
        keys = ("value V", "reward r")
        bars = plots.bars.panel(values, "", process.expected_rewards, keys, numbers=len(chain) <= 6)
        bars.title = f"γ = {as_typed(gamma)}"
        if gamma == 0:
            horizon = "At γ = 0 the future counts for nothing, so V = r."
        elif gamma == 1:
            horizon = "At γ = 1 nothing is discounted. V is finite because no closed class pays."
        else:
            steps = brief_number(1 / (1 - gamma))
            horizon = f"The rewards that matter lie within about 1/(1 − γ) = {steps} steps."
        words = f"V = {in_brackets(values)}, which ranks {_ranking(dict(values.items()))}. {horizon}"
        return View([bars, *lines], words)

    controls = {"gamma": gamma_slider, "rewards": Group(sliders), "chain": chain_control(model)}
    return Scene(controls, view, "" if sliders else note)  # sliders show the rewards themselves


def _read(model: Model) -> tuple[np.ndarray, Callable[..., RewardProcess], Any, str]:
    """The rewards by state, the process at any position of the controls, a slider for gamma, and a note."""
    process = process_of(model)
    note = f"The chain is paid 1 in {short(model.states[-1])}." if isinstance(model, MarkovChain) else ""
    if any(map(has_symbols, process.rewards or _even(process).expected_rewards)):
        process, values = with_numbers(process)
        note = f"The rewards are those at {values}."
    own = np.empty(0) if process.rewards is None else process.rewards.to_numpy()

    def on(chain: MarkovChain, rewards: tuple, gamma: float) -> RewardProcess:
        if process.rewards is None:
            return process.with_chain(chain.to_numeric()).with_gamma(gamma)
        return RewardProcess(chain.to_numeric(), rewards or own, gamma, paid=process.paid)

    return own, on, slider("Discount γ", float(process.gamma), 0, 1, 0.01), note


def _even(process: RewardProcess) -> RewardProcess:
    """The process with every arrow present, so that each transition's reward shows in r."""
    size = len(process.states)
    return process.with_chain(np.full((size, size), 1 / size)) if process.is_exact else process


def _ranking(values: dict) -> str:
    best = sorted(values, key=lambda state: -values[state])[: MOST_EDITED + 1]
    rounding = ROUNDING * max(map(abs, values.values()))
    signs = [" > " if values[a] - values[b] > rounding else " = " for a, b in pairwise(best)]
    named = [sign + short(state) for sign, state in zip(["", *signs], best, strict=True)]
    return listed(named, MOST_EDITED, joint="", rest=", then the rest")


def contraction(process: Model | None = None, **settings: Any) -> Demo:
    """Step through value iteration: the iterates, their error and its bound, and the shrinking max-norm ball.

    The controls are `step`, `gamma`, `epsilon` and `guess` ("zero", "rewards", "too high" or "mixed").

    Examples
    --------
    >>> "L = 83 " in contraction().view.words
    True
    """
    return Demo("Contraction", contraction_scene, PROCESSES, process, **settings)


def contraction_scene(model: Model, rewards: tuple = ()) -> Scene:
    _, on, gamma_slider, note = _read(model)

    @lru_cache(maxsize=1)
    def run(chain: MarkovChain, gamma: float, epsilon: float, guess: str) -> tuple:
        """All that does not depend on the step."""
        process = on(chain, rewards, gamma)
        r = process.expected_rewards.to_numpy()
        high = 1.25 * (abs(r).max() or 1) / (1 - gamma if gamma < 1 else 1)  # above every value
        first = (0 * r, r, high + 0 * r, high * (-1.0) ** np.arange(len(r)))[GUESSES.index(guess)]
        climb = plots.iterates.panel(process, ITERATIONS, first)
        if gamma == 1:
            return climb, None, None, None, None
        errors = plots.iteration_error.panel(process, ITERATIONS, first, epsilon)
        errors.y.limits = (epsilon / 100, max(errors.lines[1].points[0, 1], epsilon))
        history = first_iterates(process, ITERATIONS, first)
        return climb, errors, history, process.values().to_numpy(), process.iterations_needed(epsilon, first)

    def view(step: int, gamma: float, epsilon: float, guess: str, chain: MarkovChain) -> View:
        climb, errors, history, values, needed = run(chain, gamma, epsilon, guess)
        if errors is None:
            return View([climb], "At γ = 1, T is no contraction: there is no bound, and y need not settle.")
        error, bound = (line.points[step, 1] for line in errors.lines)
        change, rounding = history[1] - history[0], ROUNDING * abs(history).max()
        if abs(change).max() <= rounding:
            order = "The guess is already v."
        elif change.min() >= -rounding:
            order = "As y₁ ≥ y₀, every entry rises to v."
        elif change.max() <= rounding:
            order = "As y₁ ≤ y₀, every entry falls to v."
        else:
            order = "Some entries rise and others fall."
        shown = f"is {brief_number(error)}" if error > rounding else "is down to rounding"
        words = f"At l = {step} the error {shown}, and the bound is {brief_number(bound)}. "
        words += f"L = {needed:,} iterations guarantee ε = {brief_number(epsilon)}. {order}"
        stack = [replace(panel, rules=list(panel.rules)) for panel in (climb, errors)]
        for panel in stack:
            panel.vertical(step, colour=INK)
        stack[0].x = replace(climb.x, label="")
        return View([stack, _ball(chain, history[: step + 1], values)], words, (7, 5))

    controls = {
        "step": Clock("Iteration l", 0, 0, ITERATIONS, 300),
        "gamma": gamma_slider,
        "epsilon": slider("Tolerance ε", 0.01, -6, 0, 0.5, log=True),
        "guess": menu("Guess y₀", GUESSES),
        "chain": chain_control(model),
    }
    return Scene(controls, view, "" if rewards else note)


def _ball(chain: MarkovChain, history: np.ndarray, values: np.ndarray) -> Panel:
    """The iterates in the plane of the first two states, each inside the max-norm ball of its error."""
    pair = [0, min(1, len(chain) - 1)]
    radii, centre = abs(history - values).max(axis=1), values[pair]
    reach = 1.08 * radii[0] if radii[0] > 1e-9 * abs(centre).max() else abs(centre).max() or 1
    x, y = (Axis(f"y({short(chain.states[at])})", (values[at] - reach, values[at] + reach)) for at in pair)
    alt = f"A square of radius {brief_number(radii[-1])} around v holds the iterate."
    panel = Panel("The max-norm ball", alt, x, y, square=True)
    corners = np.array([[-1, 1, 1, -1, -1, np.nan], [-1, -1, 1, 1, -1, np.nan]])
    earlier = centre[:, None] + np.kron(radii[:30], corners)
    panel.line(earlier[0], earlier[1], GREY, width=1, opacity=0.4)
    panel.boxes(tuple(centre - radii[-1]), tuple(centre + radii[-1]), BLUE, opacity=0.25)
    across, up = history[:, pair].T
    panel.line(across, up, ORANGE, width=1.5)
    panel.dots(centre[0], centre[1], INK, "v", width=7)
    panel.dots(across[-1], up[-1], ORANGE, "iterate y", width=10)
    return panel
