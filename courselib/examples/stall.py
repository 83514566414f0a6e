"""The market stall of lesson 07, in which each reorder rule makes a reward process."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import sympy

from courselib.engine import sizes
from courselib.engine.errors import ModelError
from courselib.engine.inputs.lists import as_list, as_objects
from courselib.engine.inputs.numbers import exact_number, whole_number
from courselib.engine.inputs.probabilities import read_distribution
from courselib.markov.chain import MarkovChain
from courselib.markov.rewards import RewardProcess


def inventory(
    orders: Sequence[int] = (3, 0, 0, 0),
    gamma: Any = "9/10",
    *,
    price: Any = 20,
    cost: Any = 6,
    delivery: Any = 2,
    holding: Any = 1,
    demand: Sequence[Any] = ("1/4", "1/2", "1/4"),
) -> RewardProcess:
    """A stall that follows one reorder rule. The state is the stock, and the reward is the expected profit.

    Each week the order arrives at once, and then the customers come. Those who find no stock are lost.

    Parameters
    ----------
    orders
        How many to order at stock 0, 1, 2, ... The last of these stocks is a full shelf.
    gamma
        The discount for a week.
    price, cost
        What an item sells for, and what it costs to order.
    delivery
        The charge for an order of any size.
    holding
        The charge for each item on the shelf once the order has arrived.
    demand
        The probabilities of 0, 1, 2, ... customers in a week.

    Examples
    --------
    >>> list(inventory().expected_rewards)
    [-3, 14, 18, 17]
    >>> inventory((1, 0, 0, 0)).values()[0]
    78
    """
    price, cost = exact_number(price, "The price"), exact_number(cost, "The cost")
    delivery, holding = exact_number(delivery, "The delivery cost"), exact_number(holding, "The holding cost")
    typed = as_objects(as_list(demand, "The demand must list the probabilities of 0, 1, 2, ... customers"))
    chances = read_distribution(typed, range(len(typed)), exact=True, what="The demand")

    rule = _read_orders(orders)
    matrix, profits = np.full((len(rule), len(rule)), sympy.S.Zero), []
    for stock, order in enumerate(rule):
        shelf = stock + order
        profit = -cost * order - (delivery if order else 0) - holding * shelf
        for customers, chance in enumerate(chances):
            sold = min(shelf, customers)
            matrix[stock, shelf - sold] += chance
            profit += chance * price * sold
        profits.append(profit)
    return RewardProcess(MarkovChain(matrix), profits, gamma)


def _read_orders(orders: Any) -> list[int]:
    wanted = "The rule must list an order for each stock, such as (3, 0, 0, 0)"
    if not (typed := as_list(orders, wanted)):
        raise ModelError(f"{wanted}, but is empty.")
    sizes.require_at_most(len(typed), sizes.EXACT_STATES, "levels of stock", "Count the stock in boxes.")
    rule = [whole_number(order, f"The order at stock {stock}") for stock, order in enumerate(typed)]
    capacity = len(rule) - 1
    for stock, order in enumerate(rule):
        if stock + order > capacity:
            raise ModelError(
                f"An order of {order} at stock {stock} does not fit on a shelf of {capacity}. "
                "Order less, or list more stocks for a larger shelf."
            )
    return rule
