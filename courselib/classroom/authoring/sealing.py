"""Sealing a version of an exercise for a student's notebook, and proving that its check is right."""

import ast
import contextlib
import io
import re
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from courselib.classroom.authoring.code import behind, needs, sets, statements
from courselib.classroom.authoring.definitions import PLACEHOLDER, Definition, ExerciseVersion, Unfit, run
from courselib.engine.errors import ModelError
from courselib.questions import handout, plain
from courselib.questions.exercises import Parts, verdict
from courselib.questions.fingerprints import fingerprint
from courselib.questions.forms import Layout, form_of
from courselib.questions.givens import decimal
from courselib.questions.handout import Sealed
from courselib.questions.question import Question

DRAWS = 30  # for each version wanted


@contextlib.contextmanager
def blaming(version: ExerciseVersion) -> Iterator[None]:
    """Run an author's code quietly, and name the exercise and its givens in any error."""
    try:
        with contextlib.redirect_stdout(io.StringIO()):
            yield
    except Exception as error:
        values = ", ".join(f"{each.target} = {value!r}" for each, value in version.values.items())
        reason = str(error) if isinstance(error, ModelError | Unfit) else f"{type(error).__name__}: {error}"
        where = f"Exercise {version.definition.section.number}" + (f", with {values}" if values else "")
        raise ModelError(f"{where}: {reason}") from error


def _sealed_value(question: Question, salt: str) -> list[tuple]:
    if question.kind == "stationary_distribution" and len(question.model.closed_classes) > 1:
        raise Unfit("The chain has many stationary distributions. Ask with questions.satisfies.")
    forms = []
    for key in question.answer_keys:
        labels = {
            name: list(each) for name, each in [("states", key.states), ("columns", key.columns)] if each
        }
        options = (labels | {"measure": key.measure}) if key.measure else labels
        known = []
        for place, (name, wrong, message) in enumerate(key.mistakes()):
            with contextlib.suppress(ModelError):  # a wrong method can end in NaN
                known.append((name, fingerprint(wrong, salt=f"{salt} {place}", **labels).text, message))
        forms.append((fingerprint(key.answer, salt=salt, **labels).text, known, options))
    return forms


def whole_check(version: ExerciseVersion) -> str:
    """Write the check with its hidden tests, and all that it needs."""
    definition = version.definition
    code = definition.check_code(hidden=True)
    return version.preamble(behind(needs(statements(code)), [*definition.code, *definition.solution])) + code


def _sealed_code(version: ExerciseVersion) -> Sealed:
    """Give the visible check as code. Of a solution that it calls, only the results are kept."""
    definition = version.definition
    code = definition.check_code(hidden=False)
    wanted = needs(statements(code))
    borrowed = sorted(wanted & sets(definition.solution))
    if secrets := [name for name in borrowed if not callable(version.namespace[name])]:
        raise ModelError(f"Students can read this check, so it must not use the solution's `{secrets[0]}`.")
    code = version.preamble(behind(wanted - set(borrowed), definition.code)) + code
    results: dict[str, dict[str, Any]] = {name: {} for name in borrowed}

    def recording(name: str) -> Callable[..., Any]:
        def record(*arguments: Any) -> Any:
            key, result = handout.case_key(arguments), version.namespace[name](*arguments)
            is_float = isinstance(result, float | np.ndarray) and np.asarray(result).dtype.kind == "f"
            # Rounded, as the last digits differ between machines.
            results[name][key] = plain.pack(np.round(result, 10) + 0.0 if is_float else result)
            return result

        return record

    parts = handout.run_check(code, {name: recording(name) for name in borrowed})
    if any(task.kind.startswith("hidden") for _, task in parts):
        raise ModelError("Put questions.hidden between ### BEGIN HIDDEN TESTS and ### END HIDDEN TESTS.")
    if borrowed:
        for answers in [version.namespace, *(trial.answers for trial in version.check.trials)]:
            verdict(parts, answers)
    return {"code": code, "results": results}


def seal(version: ExerciseVersion, secret: str, personal: bool) -> Sealed:
    """Write down all that a notebook needs to check a version and, if it is `personal`, to show it."""
    definition, parts = version.definition, version.check.parts
    told = behind(needs([*definition.solution, *statements(definition.check_code(True))]), definition.code)
    if untold := [each.target for each in told if each.given and each not in definition.shown]:
        raise ModelError(f"Students are not told `{untold[0]}`. Put {{{{ {untold[0]} }}}} in the text.")
    for each in [*(each for each in definition.code if not each.given), *definition.solution]:
        if re.search(r"\bgiven\(", ast.unparse(each.node)) and re.search(r"\b(vary|over)=", each.source):
            raise ModelError(
                "A given that varies needs a line of its own, `name = given(...)`, above the answer."
            )
    if PLACEHOLDER.search(definition.starter):
        raise ModelError("In the starting code, use a given by its name, with no {{ }}.")
    sealed: Sealed = {"seed": version.seed}
    if personal:
        sealed |= {
            "text": version.text,
            "givens": {each.target: version.values[each] for each in definition.shown},
        }
    if any(
        task.kind.startswith("hidden") and not callable(version.namespace.get(name)) for name, task in parts
    ):
        raise ModelError("Only a function has hidden tests. For anything else, the check is the mark.")
    values = [(name, task) for name, task in parts if isinstance(task, Question)]
    if not values:
        return sealed | _sealed_code(version)
    if len(values) < len(parts):
        raise ModelError("Ask for values in one exercise, and for a construction or a function in another.")
    salt = f"{secret} {definition.name} {version.seed}"
    return sealed | {"values": [(name, _sealed_value(task, f"{salt} {name}")) for name, task in values]}


def _rounded(answer: Any) -> Any:
    """Give an answer as a student with a calculator would."""
    if form_of(answer) != "numbers":
        return answer
    layout = Layout.of(answer)
    entries = [
        float(decimal(each.number)) if each.number and each.number.denominator > 1 else each.value
        for each in layout.read(answer)
    ]
    return np.array(entries, dtype=object).reshape(layout.shape).tolist()


def _mistakes_that_pass(version: ExerciseVersion, parts: Parts) -> Iterator[str]:
    for (name, question), (_, task) in zip(version.check.parts, parts, strict=False):
        if isinstance(question, Question):
            if not task.check(_rounded(question.answer_keys[0].answer)):
                raise Unfit(f"`{name}` to three digits cannot be told from a known mistake.")
            for mistake in question.mistakes:
                if task.check(mistake.answer):
                    if question.kind == "equals":
                        raise Unfit(f"The mistake {mistake.name!r} gives the right `{name}`.")
                    yield f"{name}: {mistake.name}"


def prove(version: ExerciseVersion, sealed: Sealed) -> set[str]:
    """Try the sealed check on the solution, a blank and each listed answer.

    Return those of the library's own wrong methods that happen to be right.
    """
    definition, parts = version.definition, handout.unseal(sealed)
    marked = version.check.parts if "code" in sealed else parts
    solved = run([*definition.set_up, *statements(version.answer())], {})
    for each in [parts] if marked is parts else [parts, marked]:
        if not (feedback := verdict(each, solved).feedback):
            raise ModelError(f"The solution does not pass its check. {feedback.message}")
    starter = statements(definition.starter)
    blank = run(statements(version.preamble(behind(needs(starter), definition.code))) + starter, {})
    if verdict(parts, blank).share:
        raise ModelError("The starting code earns points with nothing filled in.")
    for trial in version.check.trials:
        feedback = verdict(marked, {**solved, **trial.answers}).feedback
        if trial.is_right and not feedback:
            raise ModelError(f"The right answer {trial.name} does not pass. {feedback.message}")
        if feedback and not trial.is_right:
            raise Unfit(f"The wrong answer {trial.name} passes.")
    return set(_mistakes_that_pass(version, parts))


def proved_versions(definition: Definition, secret: str, count: int) -> list[Sealed]:
    """Prove an exercise as it is written, and give up to `count` other good versions, all different."""
    with blaming(written := ExerciseVersion(definition)):
        sealed = handout.unpack(handout.pack(seal(written.draw(), secret, personal=False)))
        lucky = prove(written, sealed)
    seen, found = {repr(list(written.values.values())): written}, []
    texts = {written.text + written.answer().partition("### BEGIN")[0]}
    for attempt in range(DRAWS * count if definition.varies else 0):
        version = ExerciseVersion(definition, f"{secret} {definition.name} {attempt}")
        with blaming(version), contextlib.suppress(AssertionError):
            values = repr(list(version.draw().values.values()))
            if seen.setdefault(values, version) is not version:
                continue
            if (text := version.text + version.answer().partition("### BEGIN")[0]) in texts:
                continue
            if prove(version, sealed := seal(version, secret, personal=True)) <= lucky:
                texts.add(text)
                found.append(sealed)
        if len(found) == count:
            break
    if count and definition.varies and not found:
        raise ModelError(
            f"Exercise {definition.section.number}: no other givens make a good version. "
            "Widen vary= or over=, or loosen a condition."
        )
    return found
