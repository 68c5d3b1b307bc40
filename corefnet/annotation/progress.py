"""How far a project has come, and what its answers have cost in measured time."""

from collections.abc import Sequence
from statistics import mean, median
from typing import Any

from corefnet.annotation.project import Entry, Project

_RECENT = 100
#: A longer pause is a break, not an answer's time.
_BREAK_SECONDS = 300
_LEAST_TIMINGS = 5
_CONVERGED_SHARE, _FLAT_POINTS, _FLAT_ANSWERS = 0.95, 0.3, 300


def _is_timed(entry: Entry) -> bool:
    return entry.seconds is not None and entry.seconds <= _BREAK_SECONDS


def progress(project: Project) -> dict[str, Any]:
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
        "hint": _hint(verdicts, [each for each in trained if each["test"] and each["test"] == latest["test"]]),
    }


def _hint(verdicts: Sequence[bool], scored: Sequence[dict[str, Any]]) -> str | None:
    if len(verdicts) == _RECENT and mean(verdicts) >= _CONVERGED_SHARE:
        return f"The model's proposal was right in {sum(verdicts)} of the last {_RECENT}. More answers may not help."
    older = [each["conll_f1"] for each in scored if each["answers"] <= scored[-1]["answers"] - _FLAT_ANSWERS]
    if older and max(each["conll_f1"] for each in scored) - max(older) < _FLAT_POINTS:
        return f"The test score has not risen in the last {_FLAT_ANSWERS} answers. More answers may not help."
    return None


def measured_prices(project: Project) -> dict[str, float]:
    """Those of the simulation's prices that enough answers have been timed for."""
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
    return {name: round(seconds, 2) for name, seconds in prices.items()}
