"""Questions that check an answer, name the mistake, give hints and show a worked solution."""

from courselib.questions.exercises import NotCorrect, exercise, hidden, progress
from courselib.questions.feedback import Feedback, Mistake
from courselib.questions.fingerprints import Fingerprint, fingerprint
from courselib.questions.functions import function
from courselib.questions.hard_inputs import hard_chains
from courselib.questions.kinds import (
    absorption_probabilities,
    absorption_times,
    cesaro_limit,
    communicating_classes,
    iterations_needed,
    period,
    predict,
    stationary_distribution,
    values,
)
from courselib.questions.own import choice, construct, equals, satisfies
from courselib.questions.question import Question, Task
from courselib.questions.random_problems import practice

__all__ = [
    "Feedback",
    "Fingerprint",
    "Mistake",
    "NotCorrect",
    "Question",
    "Task",
    "absorption_probabilities",
    "absorption_times",
    "cesaro_limit",
    "choice",
    "communicating_classes",
    "construct",
    "equals",
    "exercise",
    "fingerprint",
    "function",
    "hard_chains",
    "hidden",
    "iterations_needed",
    "period",
    "practice",
    "predict",
    "progress",
    "satisfies",
    "stationary_distribution",
    "values",
]
