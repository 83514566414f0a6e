from fractions import Fraction
from itertools import product
from math import prod

import pytest
import sympy
from hypothesis import given
from hypothesis import strategies as st

from courselib import ModelError, examples

rules = st.integers(0, 4).flatmap(lambda top: st.tuples(*(st.integers(0, top - x) for x in range(top + 1))))
weights = st.lists(st.integers(0, 3), min_size=1, max_size=4).filter(any)
prices = st.fixed_dictionaries(dict.fromkeys(["price", "cost", "delivery", "holding"], st.integers(0, 20)))


def trade(rule, stock, weeks, price, cost, delivery, holding):
    """Keep the books one customer at a time. Gives the last stock and each week's profit."""
    profits = []
    for customers in weeks:
        till = -(cost * rule[stock] + delivery) if rule[stock] else 0
        stock += rule[stock]
        till -= holding * stock
        for _ in range(customers):
            if stock:
                stock, till = stock - 1, till + price
        profits.append(till)
    return stock, profits


@given(rules, weights, prices)
def test_two_weeks_agree_with_the_books_over_every_run_of_customers(rule, weights, prices):
    demand = [Fraction(weight, sum(weights)) for weight in weights]
    process = examples.inventory(rule, "1/2", demand=demand, **prices)
    for start in range(len(rule)):
        law, earned = [0] * len(rule), 0
        for weeks in product(range(len(demand)), repeat=2):
            chance = prod(demand[customers] for customers in weeks)
            stock, (first, second) = trade(rule, start, weeks, **prices)
            law[stock] += chance
            earned += chance * (first + Fraction(second, 2))
        assert list(process.chain.predict(start, 2)) == law
        assert process.bellman(process.expected_rewards)[start] == earned


def test_topping_up_to_two_is_the_best_of_all_rules_from_every_stock():
    best = examples.inventory((2, 1, 0, 0)).values()
    for rule in product(range(4), range(3), range(2), range(1)):
        values = examples.inventory(rule).values()
        assert all(values[stock] <= best[stock] for stock in range(4))


def test_a_symbolic_price_gives_a_formula():
    price = sympy.Symbol("price")
    # One item on the shelf each week sells with probability 3/4, and each sale brings an order a week later.
    assert examples.inventory((1, 0), "1/2", price=price).values()[1] == 3 * price / 2 - 8


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"orders": (3, 3, 0, 0)}, "order of 3 at stock 1 does not fit on a shelf of 3"),
        ({"orders": (-1, 0)}, "order at stock 0 is -1"),
        ({"orders": (0.5, 0)}, "whole number"),
        ({"orders": ()}, "an order for each stock"),
        ({"orders": "refill"}, "an order for each stock"),
        ({"orders": {0: 1, 1: 0}}, "an order for each stock"),
        ({"orders": [0] * 10_000}, "levels of stock"),
        ({"demand": ("1/2", "1/4")}, "The demand sums to 3/4"),
        ({"demand": (2, -1)}, "negative"),
        ({"demand": 2}, "probabilities of 0, 1, 2"),
        ({"price": "dear"}, "The price is 'dear'"),
    ],
)
def test_bad_input_is_refused_by_name(arguments, message):
    with pytest.raises(ModelError, match=message):
        examples.inventory(**arguments)
