import re

import pytest

from courselib import ModelError, RewardProcess, demos, examples

RULES = {"just one": (1, 0, 0, 0), "refill": (3, 0, 0, 0), "keep full": (3, 2, 1, 0)}


@pytest.mark.parametrize("control", ["gamma", "price", "cost", "delivery", "holding"])
def test_the_values_shown_are_the_exact_ones_at_the_ends_and_middle_of_each_slider(control):
    demo = demos.reorder_rule(start=1)
    slider = demo.controls[control]
    for position in (slider.min, 0.5, slider.max):
        slider.value = position
        settings = {name: value for name, value in demo.values.items() if name != "start"}
        exact = [float(examples.inventory(rule, **settings).values()[1]) for rule in RULES.values()]
        shown = [float(number) for number in re.findall(r"-?\d+\.\d\d", demo.view.words)]
        assert shown[0] == pytest.approx(max(exact), abs=0.00501)
        for value in exact:
            assert min(abs(value - number) for number in shown) < 0.00501


def test_the_sliders_open_at_the_prices_of_the_example():
    assert f"worth {float(examples.inventory().values()[0]):.2f}." in demos.reorder_rule().view.words


@pytest.mark.parametrize(
    ("settings", "winner"),
    [
        ({"gamma": 0.68}, "just one"),
        ({"gamma": 0.69}, "refill"),
        ({"delivery": 0, "holding": 0}, "keep full"),
    ],
)
def test_gamma_and_the_costs_change_the_best_rule(settings, winner):
    assert f"the best rule is {winner}," in demos.reorder_rule(**settings).view.words


def test_a_tie_is_called_a_tie():
    words = demos.reorder_rule(gamma=0, start=3).view.words
    assert words == "From state 3, the best rules tie: just one and refill and keep full, worth 17.00."


def test_a_process_on_the_stall_joins_the_contest_and_ignores_the_prices():
    demo = demos.reorder_rule(examples.inventory((2, 1, 0, 0)))
    assert "the best rule is your process, worth 98.50. Then: refill (93.91)" in demo.view.words
    demo.controls["price"].value = 40
    assert "your process (98.50)" in demo.view.words


def test_processes_on_any_states_are_compared_without_price_sliders():
    chain = examples.marriage()
    rules = {
        "now": RewardProcess(chain, [0, 1], "1/2"),
        "next": RewardProcess(chain, [0, 1], "1/2", paid="next"),
    }
    demo = demos.reorder_rule(rules)
    assert list(demo.controls) == ["start", "gamma"]
    assert "the best rule is next, worth 1.33. Then: now (0.67)." in demo.view.words


def test_a_lone_process_shows_its_value():
    career = examples.career()
    words = demos.reorder_rule(career, start="skilled").view.words
    assert f"your process is worth {float(career.values()['skilled']):.2f}" in words


def test_the_name_of_a_rule_stays_text():
    page = demos.reorder_rule({"<b>&": (1, 0), "none": (0, 0)}).screen.value
    assert "&lt;b&gt;&amp;" in page
    assert "<b>&" not in page


@pytest.mark.parametrize(
    ("rules", "message"),
    [
        ({}, "1 to 6 rules"),
        (dict.fromkeys(range(7), (1, 0)), "1 to 6 rules"),
        ("refill", "needs a MarkovChain, a RewardProcess, or a dict"),
        ({"small": (1, 0), "large": (2, 0, 0)}, "'small' and 'large' have different states"),
        ({"greedy": (5, 0)}, "does not fit"),
    ],
)
def test_rules_that_cannot_be_compared_are_refused(rules, message):
    with pytest.raises(ModelError, match=message):
        demos.reorder_rule(rules)
