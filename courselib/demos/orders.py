"""What a longer memory buys and costs: generated text, the number of states, and the held-out likelihood."""

from collections.abc import Callable, Hashable, Sequence
from functools import cache, partial
from typing import Any, NamedTuple

import numpy as np

from courselib import examples, plots
from courselib.data.fitting.estimates import estimate
from courselib.data.fitting.inference import HeldOut
from courselib.data.fitting.sequences import BREAK, count, encode
from courselib.demos.controls import menu, slider
from courselib.demos.frame import Demo, Scene, View
from courselib.demos.models import Model, chain_of, with_numbers
from courselib.engine import sizes
from courselib.engine.errors import ModelError
from courselib.markov.chain import MarkovChain

ORDERS = range(1, 7)
SMOOTHINGS = (0.001, 0.01, 0.1, 1)
SHORTEST, LONGEST = 50, 300_000  # observations
SIMULATED = 10_000  # steps of a user's chain
PASSAGE = 420  # characters
PRESETS = {"Alice": examples.alice, "Seattle weather": examples.seattle_weather}


def text_order(source: Any = None, **settings: Any) -> Demo:
    """Fit orders 1 to 6 to the first four fifths of a text, score them on the rest, and let each write.

    Parameters
    ----------
    source : str, sequence, MarkovChain or RewardProcess, optional
        Your own text, or any sequence of 50 to 300,000 observations, such as `text.split()` for words.
        A chain is simulated for 10,000 steps, which shows what the right order looks like.
    **settings
        Opening values for `order`, `smoothing` and `seed`.

    Examples
    --------
    >>> text_order(order=2).view.words[:24]
    'Order 2 has 423 states. '
    """
    if source is None:
        return Demo("Order of a text", _scene, PRESETS, **settings)
    name = "your data"
    if isinstance(source, Model):
        chain, values = with_numbers(chain_of(source))
        name = f"your chain at {values}" if values else "your chain"
        source = chain.simulate(np.full(len(chain), 1 / len(chain)), SIMULATED, seed=0)
    return Demo("Order of a text", _scene, {name: _study(source), **PRESETS}, **settings)


class Order(NamedTuple):
    """Everything slow about one order, done once so that the sliders need not wait."""

    states: int
    training: HeldOut
    held_out: HeldOut
    write: Callable[[int], str]  # from a seed


def _study(sequence: Any) -> list[Order]:
    codes, alphabet = encode([sequence])
    sizes.require_at_most(len(codes) - 1, LONGEST, "observations", "Pass a part, such as text[:300_000].")
    if len(codes) <= SHORTEST:
        raise ModelError(
            f"This demo needs at least {SHORTEST} observations, not {len(codes) - 1}. "
            "Pass the text itself, not the name of its file."
        )
    cut = (len(codes) - 1) * 4 // 5
    training, later = codes[:cut], [None if code == BREAK else code for code in codes[cut:].tolist()]
    # The writer reads the text as a ring, so that it never meets a dead end.
    ring, kinds = training[training != BREAK], range(len(alphabet))
    study = []
    for order in ORDERS:
        tally = count(training, kinds, order)
        held_out = HeldOut.match(tally, [later], given=ORDERS[-1])
        own = HeldOut(tally.times, tally.times, tally.totals[tally.sources], held_out.kinds)
        writer = estimate(count(np.append(ring, ring[:order]), kinds, order), False, "error")
        write = partial(_write, writer, ring[:order].tolist(), alphabet)
        write(0)  # A chain prepares its sampler on first use.
        study.append(Order(len(tally.states), own, held_out, write))
    return study


def _write(writer: MarkovChain, opening: list[int], alphabet: Sequence[Hashable], seed: int) -> str:
    path = writer.simulate({tuple(opening) if len(opening) > 1 else opening[0]: 1}, PASSAGE, seed=seed)
    codes = [run[0] for run in path] if len(opening) > 1 else path.tolist()
    joint = "" if all(isinstance(each, str) and len(each) == 1 for each in alphabet[:200]) else " "
    return " ".join(joint.join(str(alphabet[code]) for code in codes).split())[:PASSAGE]


@cache
def _preset_study(load: Callable) -> list[Order]:
    return _study(load())


def _scene(source: Callable | list[Order]) -> Scene:
    study = _preset_study(source) if callable(source) else source
    states = [each.states for each in study]

    @cache
    def scores(smoothing: float) -> dict[str, list[float]]:
        parts = {"training": [each.training for each in study], "held out": [each.held_out for each in study]}
        return {
            name: [each.log_likelihood(smoothing) / each.times.sum() for each in part]
            for name, part in parts.items()
        }

    def view(order: int, smoothing: float, seed: int) -> View:
        # The curves stop at the slider, so that a class can still guess where they go.
        so_far = {name: values[:order] for name, values in scores(smoothing).items()}
        size = plots.curves.panel(ORDERS[:order], {"": states[:order]}, "order", "states", logy=True)
        fit = plots.curves.panel(ORDERS[:order], so_far, "order", "log-likelihood per step")
        for panel, values in ((size, states), (fit, list(scores(smoothing).values()))):
            panel.x.limits, panel.y.limits = (ORDERS[0], ORDERS[-1]), (np.min(values), np.max(values))
        training, held_out = so_far.values()
        moves = study[order - 1].held_out
        unseen = 100 * moves.times[moves.seen == 0].sum() / moves.times.sum()
        words = (
            f"Order {order} has {states[order - 1]:,} states. It scores {training[-1]:.2f} per "
            f"step on its training data and {held_out[-1]:.2f} on held-out data, where {round(unseen, 2):g}% "
            f"of the moves are new to it."
        )
        if order > 1:
            words += f" So far, order {ORDERS[np.argmax(held_out)]} predicts best."
        return View([size, fit], words, (2, 3), passage=study[order - 1].write(seed))

    controls = {
        "order": slider("Order k", 1, ORDERS[0], ORDERS[-1]),
        "smoothing": menu("Smoothing s", SMOOTHINGS, 0.1),
        "seed": slider("Seed", 1, 1, 20),
    }
    return Scene(controls, view)
