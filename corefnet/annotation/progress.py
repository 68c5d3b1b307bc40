"""How far a project has come, and what its answers have cost in measured time."""

from collections.abc import Sequence
from dataclasses import replace
from functools import lru_cache
from statistics import mean, median
from typing import Any

import numpy as np

from corefnet.active.cost import Prices
from corefnet.active.estimate import WINDOW_TOKENS, corrected_passages, estimate, has_levelled
from corefnet.active.estimate import latest as latest_passages
from corefnet.annotation.project import Entry, Project
from corefnet.annotation.second import agreement

_RECENT = 100
#: A longer pause is a break, not an answer's time.
_BREAK_SECONDS = 300
_LEAST_TIMINGS = 5
_CONVERGED_SHARE, _FLAT_POINTS, _FLAT_ANSWERS = 0.95, 0.3, 300
_LEVELLED = f"The model has not got better over the last {2 * WINDOW_TOKENS:,} tokens. More annotation may not pay."
_EDITOR_PRICES = ("word", "check", "correction", "drop")


def _is_timed(entry: Entry) -> bool:
    return entry.seconds is not None and entry.seconds <= _BREAK_SECONDS


def progress(project: Project) -> dict[str, Any]:
    return _progress(project, len(project.entries), len(project.trainings), len(project.places))


@lru_cache(maxsize=1)
def _progress(project: Project, *state: int) -> dict[str, Any]:
    passages, (agreed, doubled) = corrected_passages(project.pool), agreement(project)
    recent, singletons = latest_passages(passages), project.keeps_singletons
    mentions = sum(len(each.confirmed) for each in recent)
    answers = project.answers()
    verdicts = [entry.action.accepted for entry in answers if entry.action.accepted is not None][-_RECENT:]
    seconds = [entry.seconds or 0.0 for entry in answers[-_RECENT:] if _is_timed(entry)]
    trained = [each for each in project.trainings if "error" not in each]
    latest = trained[-1] if trained else {}
    test = list(project.pool.test_documents())
    is_scored = latest.get("test", []) == test
    return {
        "answers": len(answers),
        "documents": len(project.places),
        "complete": sum(known.document.is_annotated for known in project.pool.labels.values()),
        "seconds_an_answer": median(seconds) if seconds else None,
        "accepted_lately": mean(verdicts) if verdicts else None,
        "test_documents": len(test),
        "test_conll_f1": latest.get("conll_f1") if is_scored else None,
        "start_conll_f1": latest.get("start_conll_f1") if is_scored else None,
        "trainings": len(project.good_trainings()),
        "training_error": project.trainings[-1].get("error") if project.trainings else None,
        "hint": _LEVELLED
        if has_levelled(passages, singletons)
        else _hint(verdicts, [each for each in trained if each["test"] and each["test"] == latest["test"]]),
        "passages": len(passages),
        "corrections_per_hundred": 100 * sum(each.corrections for each in recent) / mentions if mentions else None,
        "estimated_conll_f1": estimate(passages, singletons),
        "models": sum(each.get("kept", True) for each in project.good_trainings()),
        "agreement": agreed,
        "doubled_passages": doubled,
    }


def _hint(verdicts: Sequence[bool], scored: Sequence[dict[str, Any]]) -> str | None:
    if len(verdicts) == _RECENT and mean(verdicts) >= _CONVERGED_SHARE:
        return f"The model's proposal was right in {sum(verdicts)} of the last {_RECENT}. More answers may not help."
    older = [each["conll_f1"] for each in scored if each["answers"] <= scored[-1]["answers"] - _FLAT_ANSWERS]
    if older and max(each["conll_f1"] for each in scored) - max(older) < _FLAT_POINTS:
        return f"The test score has not risen in the last {_FLAT_ANSWERS} answers. More answers may not help."
    return None


def measured_prices(project: Project) -> dict[str, float]:
    """Those of the simulation's prices that enough work has been timed for."""
    return {name: round(seconds, 2) for name, seconds in (_question_prices(project) | _editor_prices(project)).items()}


def _editor_prices(project: Project) -> dict[str, float]:
    """The prices that best explain each passage's time. Reading and deciding overlap, so no one action can be timed."""
    from scipy.optimize import nnls

    free = Prices(**dict.fromkeys(vars(Prices()), 0.0))
    timed = [[project.entries[number - 1] for number in each.entries] for each in corrected_passages(project.pool)]
    timed = [
        each
        for each in timed
        if _is_timed(each[-1]) and all(entry.seconds is None or _is_timed(entry) for entry in each)
    ]
    if len(timed) < _LEAST_TIMINGS:
        return {}
    units = [replace(free, **{name: getattr(Prices(), name)}) for name in _EDITOR_PRICES]
    modelled = np.array([[sum(unit.seconds(entry.event) for entry in each) for unit in units] for each in timed])
    measured = np.array([sum(entry.seconds or 0.0 for entry in each) for each in timed])
    # Words and mentions rise together, so what the times leave open keeps the proportions of the default prices.
    prior = 0.02 * modelled.sum(1).mean() * np.eye(len(units))
    pace = measured.sum() / modelled.sum()
    factors = nnls(np.vstack([modelled, prior]), np.concatenate([measured, prior.diagonal() * pace]))[0]
    return {name: float(factor * getattr(Prices(), name)) for name, factor in zip(_EDITOR_PRICES, factors, strict=True)}


def _question_prices(project: Project) -> dict[str, float]:
    right, wrong, moves = list[float](), list[float](), list[Entry]()
    open_documents: dict[str, str] = {}
    for entry in project.standing():
        has_moved = open_documents.get(entry.author) != entry.document
        open_documents[entry.author] = entry.document
        if entry.action.accepted is not None and _is_timed(entry):
            if has_moved:
                moves.append(entry)
            else:
                (right if entry.action.accepted else wrong).append(entry.seconds or 0.0)
    if len(right) < _LEAST_TIMINGS:
        return {}
    prices = {"question": mean(right)}
    if len(wrong) >= _LEAST_TIMINGS:
        prices["correction"] = max(mean(wrong) - mean(right), 0)
        if len(moves) >= _LEAST_TIMINGS:
            usual = {True: mean(right), False: mean(wrong)}
            extra = ((entry.seconds or 0.0) - usual[bool(entry.action.accepted)] for entry in moves)
            prices["document_change"] = max(mean(extra), 0)
    return prices
