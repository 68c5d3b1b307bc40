"""The list of a project's documents."""

from typing import Any, Literal

from corefnet.active.labels import Labels
from corefnet.annotation.project import Project

State = Literal["new", "begun", "skipped", "complete", "test"]
Order = Literal["added", "name", "tokens", "read", "answers", "revision"]


def state_of(labels: Labels) -> State:
    if labels.document.is_annotated:
        return "test" if labels.is_test else "complete"
    return "skipped" if labels.is_put_off else "begun" if labels.document.has_labels or labels.edited.read else "new"


def listed(project: Project, search: str, state: State | None, order: Order) -> list[dict[str, Any]]:
    """Names rise, and numbers fall."""
    rows: list[dict[str, Any]] = [
        {
            "name": name,
            "tokens": len(labels.document.tokens),
            "answers": len(project.answers(name)),
            "complete": labels.document.is_annotated,
            "test": labels.is_test,
            "revision": project.revision(name),
            "read": len(labels.document.tokens) if labels.document.is_annotated else labels.edited.read,
            "state": state_of(labels),
        }
        for name, labels in project.pool.labels.items()
        if search.casefold() in name.casefold() and state in (None, state_of(labels))
    ]
    if order == "added":
        return rows
    return sorted(rows, key=lambda row: row["name"].casefold() if order == "name" else -row[order])
