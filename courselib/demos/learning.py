"""Demos of values learnt from episodes. The learners are private, as students write their own."""

from collections.abc import Iterator
from functools import lru_cache
from itertools import islice
from typing import Any

import numpy as np

from courselib import examples, plots
from courselib.demos.controls import Clock, slider
from courselib.demos.frame import Demo, Scene, View
from courselib.demos.models import Model, process_of, with_numbers
from courselib.engine import sampling
from courselib.engine.errors import ModelError
from courselib.engine.text import brief_number, listed, quantity
from courselib.markov.chain import MarkovChain
from courselib.markov.rewards import RewardProcess
from courselib.plots.panel import Axis, Panel
from courselib.plots.reading import require_size
from courselib.plots.style import BLUE, INK, ORANGE

EPISODES, GRID_EPISODES, MOST_STATES, MOST_STEPS = 100, 500, 64, 500
Episode = list[tuple[int, float, int]]  # each step is (state, reward, next state), by position
Episodes = list[Episode]


def three_learners(process: Model | None = None, **settings: Any) -> Demo:
    """Monte Carlo, TD(0) and fit-then-solve learn from the same episodes.

    The controls are `episodes`, `alpha` (TD's step size), `gamma`, `guess` and `seed`. Episodes of the
    five-state walk start at C, and those of your own process in a random state.

    >>> three_learners(episodes=0).view.words[:60]
    'After 0 episodes, the typical error is 0.236 for Monte Carlo'
    """
    return Demo("Three learners", _learners_scene, {"process": process}, **settings)


def _learners_scene(model: Model | None) -> Scene:
    process, inner, note = _read(examples.five_state_walk() if model is None else model)

    @lru_cache(maxsize=1)
    def experience(seed: int) -> Episodes:
        return list(_episodes(process, inner[2:3] if model is None else inner, EPISODES, seed))

    @lru_cache(maxsize=1)
    def without_steps(gamma: float, guess: float, seed: int) -> tuple[np.ndarray, ...]:
        truth = process.with_gamma(gamma).values().to_numpy()
        first, seen = _guessing(truth, inner, guess), experience(seed)
        return truth, first, _monte_carlo(seen, first, gamma), _fit_then_solve(seen, first, gamma)

    def view(episodes: int, alpha: float, gamma: float, guess: float, seed: int) -> View:
        truth, first, averaged, fitted = without_steps(gamma, guess, seed)
        stepped = _td(experience(seed), first, gamma, alpha)
        runs = {"Monte Carlo": averaged, "TD(0)": stepped, "fit-then-solve": fitted}
        errors = {name: np.sqrt(((run - truth)[:, inner] ** 2).mean(axis=1)) for name, run in runs.items()}
        now = {name: run[episodes, inner] for name, run in runs.items()}
        left = plots.curves.panel(range(len(inner)), now, "state", "value", title="Estimates")
        left.x.names = [process.states[at] for at in inner]
        left.line(np.arange(len(inner)), truth[inner], INK, "true", dashed=True)
        reached = np.array([*runs.values(), np.broadcast_to(truth, stepped.shape)])[..., inner]
        left.y.limits = (reached.min(), reached.max())  # steady while the episodes play
        right = plots.curves.panel(range(EPISODES + 1), errors, "episodes", "typical error", title="Errors")
        right.y.limits = (0, max(map(max, errors.values())))
        right.vertical(episodes)
        scores = listed(f"{brief_number(error[episodes])} for {name}" for name, error in errors.items())
        return View([left, right], f"After {quantity(episodes, 'episode')}, the typical error is {scores}.")

    controls = {"episodes": Clock("Episodes", 10, 0, EPISODES, 300), **_sliders(process)}
    return Scene(controls | {"guess": slider("First guess", 0.5, -1, 1, 0.1)}, view, note)


def value_map(process: Model | None = None, **settings: Any) -> Demo:
    """A gridworld's values as a heat map, beside what TD(0) has learnt from 0 and random starts.

    The controls are `episodes`, `alpha`, `gamma`, `seed` and `aim`, the chance of heading for the nearer exit
    rather than moving at random. Your own process has no `aim`, and its states fill a square row by row.

    >>> value_map().view.words[:36]
    'The true values run from -22 to -14.'
    """
    return Demo("Value map", _map_scene, {"process": process}, **settings)


def _map_scene(model: Model | None) -> Scene:
    process, inner, note = _read(examples.gridworld() if model is None else model)
    own = process.chain.matrix.to_numpy()
    aimed = examples.gridworld(_to_nearer_exit).chain.matrix.to_numpy() if model is None else own

    @lru_cache(maxsize=1)
    def experience(aim: float, seed: int) -> tuple[RewardProcess, Episodes, Iterator[Episode]]:
        mixed = process.with_chain((1 - aim) * own + aim * aimed)
        return mixed, [], _episodes(mixed, inner, GRID_EPISODES, seed)

    def view(episodes: int, alpha: float, gamma: float, seed: int, aim: float = 0) -> View:
        mixed, seen, unseen = experience(aim, seed)
        seen += islice(unseen, max(episodes - len(seen), 0))
        truth = mixed.with_gamma(gamma).values().to_numpy()
        learnt = _td(seen[:episodes], _guessing(truth, inner, 0), gamma, alpha)[-1]
        low, high, error = map(brief_number, (min(truth[inner]), max(truth[inner]), max(abs(learnt - truth))))
        words = f"The true values run from {low} to {high}. After {quantity(episodes, 'episode')}, "
        steps = quantity(sum(map(len, seen[:episodes])), "step")
        words += f"or {steps}, the largest error of TD(0) is {error}."
        scale = abs(truth).max() or 1
        return View([_heat("True values", truth, scale), _heat("Learnt by TD(0)", learnt, scale)], words)

    controls = {"episodes": slider("Episodes", 20, 0, GRID_EPISODES, 5), **_sliders(process)}
    return Scene(controls | ({"aim": slider("Aim", 0.0, 0, 1, 0.05)} if model is None else {}), view, note)


def _to_nearer_exit(cell: int) -> str:
    row, column = divmod(cell, 4)
    if row + column <= 3:
        return "left" if column else "up"
    return "right" if column < 3 else "down"


def _heat(title: str, values: np.ndarray, scale: float) -> Panel:
    side = int(np.ceil(np.sqrt(len(values))))
    x, y = Axis("column", (-0.5, side - 0.5)), Axis("row", (side - 0.5, -0.5))
    x.names = y.names = range(side)
    panel = Panel(title, f"{title}, cell by cell: {listed(values.round(1))}.", x, y, square=True)
    for cell, value in enumerate(values):
        row, column = divmod(cell, side)
        paint, depth = ORANGE if value < 0 else BLUE, 0.05 + 0.65 * min(abs(value) / scale, 1)
        panel.boxes((column - 0.48, row - 0.48), (column + 0.48, row + 0.48), paint, opacity=depth)
        panel.text(column, row, f"{value:z.1f}" if scale > 1 else f"{value:z.2f}", 15)
    return panel


def _read(model: Model) -> tuple[RewardProcess, np.ndarray, str]:
    """The process in floats, the positions of the states to learn about, and a note."""
    process, numbers = with_numbers(process_of(model))
    chain = process.chain
    require_size(chain, MOST_STATES, "This demo", "Use values() and chain.episodes() instead.")
    inner = np.flatnonzero([state not in chain.absorbing_states for state in chain.states])
    if not 0 < len(inner) == len(chain.transient_states) or max(chain.absorption_times()) > MOST_STEPS:
        raise ModelError(
            f"This demo needs episodes that last from 1 to {MOST_STEPS} steps on average. "
            "Give the chain an absorbing state that every other state soon leads to."
        )
    note = "The chain is paid 1 in its last state. " if isinstance(model, MarkovChain) else ""
    return process.to_numeric(), inner, note + (f"Here {numbers}." if numbers else "")


def _sliders(process: RewardProcess) -> dict[str, Any]:
    return {
        "alpha": slider("Step size α", 0.1, 0.01, 1, 0.01),
        "gamma": slider("Discount γ", float(process.gamma), 0, 1, 0.01),
        "seed": slider("Seed", 0, 0, 20),
    }


def _guessing(truth: np.ndarray, inner: np.ndarray, guess: float) -> np.ndarray:
    """The first estimates. A learner is told what an absorbing state is worth, as episodes stop there."""
    return np.where(np.isin(np.arange(len(truth)), inner), guess, truth)


def _episodes(process: RewardProcess, starts: np.ndarray, count: int, seed: int) -> Iterator[Episode]:
    """Those of `chain.episodes`, each simulated only when it is asked for."""
    chain, rng = process.chain, np.random.default_rng(seed)
    initial = np.bincount(starts, minlength=len(chain)) / len(starts)
    steps, absorbing = sampling.Sampler(chain.matrix.to_numpy()), chain.absorbing_states
    ends = np.array([state in absorbing for state in chain.states])
    pay = process.payments.payer(np.random.default_rng([seed, 1]))
    for p in sampling.episodes(steps, initial, count, ends, MOST_STEPS, rng):
        yield list(zip(p[:-1].tolist(), pay(p[:-1], p[1:]).tolist(), p[1:].tolist(), strict=True))


# Each learner gives a row of estimates after 0, 1, 2, ... episodes.


def _monte_carlo(episodes: Episodes, first: np.ndarray, gamma: float) -> np.ndarray:
    history, visits = np.tile(first, (len(episodes) + 1, 1)), np.zeros(len(first))
    for done, episode in enumerate(episodes, 1):
        z, returns = first[episode[-1][2]], {}
        for state, reward, _ in reversed(episode):
            z = returns[state] = reward + gamma * z
        seen = list(returns)
        visits[seen] += 1
        history[done] = history[done - 1]
        history[done, seen] += (list(returns.values()) - history[done, seen]) / visits[seen]
    return history


def _td(episodes: Episodes, first: np.ndarray, gamma: float, alpha: float) -> np.ndarray:
    y, history = first.tolist(), [first.tolist()]
    for episode in episodes:
        for state, reward, after in episode:
            y[state] += alpha * (reward + gamma * y[after] - y[state])
        history.append(y.copy())
    return np.array(history)


def _fit_then_solve(episodes: Episodes, first: np.ndarray, gamma: float) -> np.ndarray:
    counts, pay, history = np.zeros((len(first), len(first))), np.zeros(len(first)), [first]
    for episode in episodes:
        for state, reward, after in episode:
            counts[state, after] += 1
            pay[state] += reward
        visits = np.maximum(counts.sum(axis=1), 1)
        r = np.where(counts.any(axis=1), pay / visits, first)  # a state never left keeps its first estimate
        history.append(np.linalg.solve(np.eye(len(r)) - gamma * counts / visits[:, None], r))
    return np.array(history)
