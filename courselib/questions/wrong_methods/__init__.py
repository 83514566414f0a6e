"""The usual wrong methods for each kind of question, worked out on the very chain that it is about."""

from courselib.questions.wrong_methods.absorption import absorption_probabilities, absorption_times
from courselib.questions.wrong_methods.chains import (
    as_groups,
    cesaro_limit,
    communicating_classes,
    period,
    predict,
    stationary_distribution,
)
from courselib.questions.wrong_methods.rewards import iterations_needed, values

__all__ = [
    "absorption_probabilities",
    "absorption_times",
    "as_groups",
    "cesaro_limit",
    "communicating_classes",
    "iterations_needed",
    "period",
    "predict",
    "stationary_distribution",
    "values",
]
