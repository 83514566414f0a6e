"""A birth cohort's share of never-married women: forecasts against what the survey found."""

from __future__ import annotations

from collections.abc import Mapping
from functools import cache, partial
from typing import Any

import numpy as np

from courselib import examples, plots
from courselib.demos.controls import menu, slider
from courselib.demos.editor import chain_control
from courselib.demos.frame import Demo, Scene, View
from courselib.engine.errors import ModelError
from courselib.engine.lazy import pandas as pd
from courselib.markov.chain import MarkovChain
from courselib.plots.panel import Axis, Panel
from courselib.plots.reading import distributions
from courselib.plots.style import INK

SINGLE = "never married"
COHORTS = range(1942, 1954)  # The survey has just four women born in other years.
BAND_ENDS = [19, 23, 26, 30]  # The last age in each band but the oldest.
AGES = np.arange(17, 41)
LONGEST = 1000  # steps of a user's own data
EDITED, FITTED, AGED = "your matrix", "cohort's fit", "with age"


def cohort_forecast(chain: Any = None, observed: Any = None, **settings: Any) -> Demo:
    """Forecast a cohort's share of never-married women, and hold the forecast against the survey.

    Parameters
    ----------
    chain : MarkovChain or RewardProcess, optional
        Your own model. It follows the state "never married", or else the first state, and everyone else
        starts in the last of the other states.
    observed : dict or Series, optional
        Your own data in place of the survey: the share in that state by time, in whole steps.
    **settings
        Opening values for `cohort`, `age` (at which the forecast starts) and `mend` (True adds age).

    Examples
    --------
    >>> cohort_forecast().view.words[:81]
    'From 70.5% in 1969, the survey finds 14.2% in 1988. Forecasts: your matrix 0.0%, '
    """
    if isinstance(chain, pd.Series) and observed is None:
        chain, observed = None, chain
    scene = _survey_scene if observed is None else partial(_own_scene, _read_shares(observed))
    return Demo("Cohort forecast", scene, {"the slides' matrix": examples.marriage()}, chain, **settings)


def _survey_scene(model: MarkovChain) -> Scene:
    source = chain_control(model)
    shares, cohort_rates, band_rates, age_rates = _survey()

    def view(cohort: int, age: int, mend: bool, chain: MarkovChain) -> View:
        # Most women were interviewed before their birthday.
        seen = shares[cohort].loc[cohort + 1 + age :]
        ages, first = np.arange(seen.index[0], seen.index[-1]) - cohort - 1, seen.iloc[0]
        rates = {FITTED: np.full(len(BAND_ENDS) + 1, cohort_rates[cohort]), AGED: band_rates}
        if not mend:
            del rates[AGED]
        forecasts = {EDITED: _follow(chain, first, len(ages))}
        alt = "The chance of marrying within a year against age, in the survey and in each model."
        by_age = Panel("Yearly rate", alt, Axis("age", whole=True), Axis("chance of marrying", (0, 0.52)))
        if (typed := 1 - _follow(chain, 1, 1)[1]) <= 0.52:
            by_age.line(AGES[[0, -1]], typed, plots.colour(0))
        for position, (name, rate) in enumerate(rates.items(), 1):
            forecasts[name] = first * np.cumprod([1, *(1 - rate[np.searchsorted(BAND_ENDS, ages)])])
            by_age.line(AGES, rate[np.searchsorted(BAND_ENDS, AGES)], plots.colour(position))
        by_age.dots(AGES, age_rates, INK, "all cohorts", width=5)
        panel = _compare(shares[cohort], seen.index[0], forecasts, "survey")
        panel.title, panel.x.label, panel.y.label = f"Women born in {cohort}", "year", "share never married"
        return View([panel, by_age], _words(seen, forecasts, "the survey finds"), (3, 2))

    controls = {
        "cohort": menu("Born in", COHORTS, 1950),
        "age": slider("Start at age", 18, 18, 30),
        "mend": menu("Add age", {"no": False, "yes": True}),
        "chain": source,
    }
    return Scene(controls, view)


def _own_scene(shares: pd.Series, model: MarkovChain) -> Scene:
    source = chain_control(model)

    def view(start: int, chain: MarkovChain) -> View:
        seen = shares.loc[start:]
        forecasts = {EDITED: _follow(chain, seen.iloc[0], seen.index[-1] - start)}
        panel = _compare(shares, start, forecasts, "your data")
        return View([panel], _words(seen, forecasts, "your data have"))

    return Scene({"start": menu("Start", shares.index[:-1].tolist()), "chain": source}, view)


@cache
def _survey() -> tuple[dict[int, pd.Series], pd.Series, np.ndarray, np.ndarray]:
    """Shares by cohort and year, then the yearly chance of marrying by cohort, by band of ages and by age."""
    pairs = examples.marriage_pairs().query("gap == 1 and `from` == @SINGLE")
    weddings = pairs["count"].where(pairs["to"] != SINGLE, 0)

    def rate_by(groups: Any) -> pd.Series:
        return weddings.groupby(groups).sum() / pairs["count"].groupby(groups).sum()

    ages = pairs["age"].to_numpy(int)
    shares = examples.marriage_shares().set_index(["cohort", "year"])["share"]
    return (
        {cohort: shares[cohort] for cohort in COHORTS},
        rate_by(pairs["cohort"]),
        rate_by(np.searchsorted(BAND_ENDS, ages)).to_numpy(),
        rate_by(ages)[AGES].to_numpy(),
    )


def _follow(chain: MarkovChain, share: float, steps: int) -> np.ndarray:
    """The followed state's entry of p A^k, for k from 0 to `steps`."""
    at = chain.states.index(SINGLE) if SINGLE in chain.states else 0
    p = np.zeros(len(chain))
    p[0 if len(p) == 1 else -2 if at == len(p) - 1 else -1] = 1 - share
    p[at] += share
    return np.array([later[at] for later in distributions(chain, p, steps)])


def _compare(shares: pd.Series, start: int, forecasts: dict[str, np.ndarray], source: str) -> Panel:
    alt = f"Observed shares as dots, and the forecasts from {start} as lines."
    panel = Panel("", alt, Axis("time", whole=True), Axis("share", (0, 1)))
    for position, (name, forecast) in enumerate(forecasts.items()):
        panel.line(start + np.arange(len(forecast)), forecast, plots.colour(position), name)
    panel.dots(shares.index, shares, INK, source)
    return panel


def _words(seen: pd.Series, forecasts: dict[str, np.ndarray], finding: str) -> str:
    ends = ", ".join(f"{name} {forecast[-1]:.1%}" for name, forecast in forecasts.items())
    return (
        f"From {seen.iloc[0]:.1%} in {seen.index[0]}, {finding} {seen.iloc[-1]:.1%} in {seen.index[-1]}. "
        f"Forecast{'s' if len(forecasts) > 1 else ''}: {ends}."
    )


def _read_shares(observed: Any) -> pd.Series:
    if isinstance(observed, Mapping | pd.Series):
        shares = pd.to_numeric(pd.Series(observed), errors="coerce").astype(float)
        times = shares.index
        are_steps = pd.api.types.is_integer_dtype(times) and times.is_unique and len(times) > 1
        if are_steps and times.max() - times.min() <= LONGEST and shares.between(0, 1).all():
            return shares.sort_index()
    raise ModelError(
        f"observed must give a share from 0 to 1 at two or more whole-number times, at most {LONGEST:,} "
        "steps apart, such as {2020: 0.7, 2021: 0.55}."
    )
