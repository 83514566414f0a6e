import pandas as pd
import pytest

from courselib import MarkovChain, ModelError, demos, examples, with_clock

STATUS = ["never married", "married"]


def lines(*model, **settings):
    demo = demos.cohort_forecast(*model, **settings)
    demo.close()
    return {line.label: line.points for line in demo.view.panels[0].lines}


def test_the_constant_forecasts_fall_geometrically_from_the_observed_share():
    drawn = lines()
    assert drawn["your matrix"][1] == pytest.approx([1970, 79 / 112 / 2])
    assert drawn["cohort's fit"][-1] == pytest.approx([1988, 79 / 112 * (292 / 356) ** 19])


def test_the_forecast_with_age_is_that_of_the_chain_with_a_clock():
    yearly = examples.marriage_pairs().query("gap == 1")
    by_age = {}
    for youngest, oldest in [(24, 26), (27, 30), (31, 50)]:
        band = yearly[yearly["age"].between(youngest, oldest)]
        counts = band.pivot_table("count", "from", "to", "sum", fill_value=0)
        by_age |= dict.fromkeys(range(youngest, oldest + 1), MarkovChain(counts, normalize=True))
    expected = 66 / 230 * with_clock(by_age).predict((STATUS[0], 24), 13)[STATUS[0], 37]
    assert lines(age=24, mend=True)["with age"][-1] == pytest.approx([1988, expected])


def test_a_users_chain_is_followed_by_name_or_else_by_its_first_state():
    reordered = MarkovChain(examples.marriage(), states=STATUS[::-1])
    assert lines(reordered)["your matrix"] == pytest.approx(lines()["your matrix"])
    assert lines(examples.weather())["your matrix"][-1] == pytest.approx([1988, 4 / 7])


def test_a_users_own_shares_replace_the_survey():
    shares = {2023: 0.3, 2020: 0.8}
    assert lines(observed=shares)["your matrix"][-1] == pytest.approx([2023, 0.1])
    assert lines(pd.Series(shares))["your matrix"][-1] == pytest.approx([2023, 0.1])


@pytest.mark.parametrize(
    "observed", [[0.5, 0.2], {1: 70, 2: 50}, {1: 0.5}, {0.5: 0.5, 1: 0.2}, {1: "a", 2: 0}]
)
def test_what_is_not_a_series_of_shares_is_refused(observed):
    with pytest.raises(ModelError, match="share from 0 to 1"):
        demos.cohort_forecast(observed=observed)
