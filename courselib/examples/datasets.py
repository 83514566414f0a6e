"""The data sets that ship with the course. `courselib/data/README.md` has their sources and terms."""

from __future__ import annotations

import csv
import re
from pathlib import Path

from courselib.engine.lazy import pandas as pd
from courselib.markov.chain import MarkovChain

DATA = Path(__file__).parents[1] / "data"


def credit_table() -> pd.DataFrame:
    """One-year moves between credit ratings, as printed by Jarrow, Lando and Turnbull (1997).

    The entries are strings of four decimals, so the rows sum to between 0.9998 and 1.0001. "D" is default.

    >>> credit_table().loc["CCC", "D"]
    '0.2319'
    """
    return pd.read_csv(DATA / "credit_jlt_1997.csv", index_col="from", dtype=str)


def credit() -> MarkovChain:
    """The exact chain of `credit_table`, with each row divided by its sum.

    >>> credit().absorbing_states
    ('D',)
    """
    # Without pandas, so that lesson 04 runs in a browser.
    rows = csv.DictReader((DATA / "credit_jlt_1997.csv").read_text(encoding="utf-8").splitlines())
    return MarkovChain({row.pop("from"): row for row in rows}, normalize=True)


def seattle_weather() -> pd.Series:
    """Each day of 2012-2015 in Seattle, by date: "wet" if NOAA recorded any precipitation, else "dry".

    >>> list(seattle_weather()[:3])
    ['dry', 'wet', 'wet']
    """
    days = pd.read_csv(DATA / "seattle_weather.csv", index_col=0, parse_dates=True, date_format="%Y/%m/%d")
    return (days["precipitation"] > 0).map({False: "dry", True: "wet"}).rename("weather")


def alice() -> str:
    """Lewis Carroll's *Alice's Adventures in Wonderland*, in 26 lower-case letters and the space.

    >>> alice()[31:68]
    'alice was beginning to get very tired'
    """
    return " ".join(re.findall("[a-z]+", (DATA / "alice.txt").read_text(encoding="utf-8").lower()))


def marriage_pairs() -> pd.DataFrame:
    """Pairs of consecutive interviews in the US National Longitudinal Survey of Young Women, counted.

    The columns are `cohort` (year of birth), `age` at the first interview, `gap` in years, the status `from`
    and `to` ("never married", or "married" for ever married) and `count`. The women were in work and are
    unweighted, so these are not US marriage rates.

    >>> int(marriage_pairs().query("cohort == 1950 and gap == 1")["count"].sum())
    968
    """
    return pd.read_csv(DATA / "marriage_pairs.csv", dtype={"age": "Int64"})


def marriage_shares() -> pd.DataFrame:
    """The survey of `marriage_pairs` by `cohort` and `year`: `women`, `never_married` and their `share`.

    >>> marriage_shares().query("cohort == 1950 and year == 1969")["never_married"].item()
    79
    """
    table = pd.read_csv(DATA / "marriage_shares.csv")
    return table.assign(share=table["never_married"] / table["women"])
