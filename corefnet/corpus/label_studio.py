"""Label Studio's JSON export: tasks with labelled spans, and relations between them."""

from typing import Any

from corefnet.corpus import standoff
from corefnet.corpus.defects import Defect, Reading
from corefnet.corpus.standoff import Marked
from corefnet.corpus.text import tokenise
from corefnet.document import Document
from corefnet.errors import InputError


def is_task(record: dict[str, Any]) -> bool:
    if {"annotation_id", "annotator"} <= record.keys():
        raise InputError("this is Label Studio's JSON-MIN, which leaves out the relations. Export as JSON instead.")
    return isinstance(record.get("data"), dict) and bool({"annotations", "completions"} & record.keys())


def from_task(task: dict[str, Any], default_id: str, where: str, reading: Reading) -> Document:
    try:
        return _document(task, str(task.get("id", default_id)), where, reading)
    except (LookupError, TypeError, ValueError, AttributeError, OverflowError) as error:
        raise InputError(f"this is no Label Studio task on a text ({error!r}). Export it again as JSON.") from None


def _document(task: dict[str, Any], name: str, where: str, reading: Reading) -> Document:
    given = [each for each in task.get("annotations") or task.get("completions") or () if not each.get("was_cancelled")]
    if given[1:]:
        reading.defects.add(Defect.SEVERAL_ANNOTATIONS, f"{where}, task {name}")
    results = max(reversed(given), key=lambda each: bool(each.get("ground_truth")))["result"] if given else []
    regions = [each for each in results if "start" in each.get("value", ())]
    texts = {key: value for key, value in task["data"].items() if isinstance(value, str)}
    keys = (key for key in (*(each["to_name"] for each in regions[:1]), "text") if key in texts)
    text = texts[next(keys, None) or max(texts, key=lambda key: len(texts[key]))]
    marked = {
        str(each["id"]): Marked(
            f'task {name}, region "{each["id"]}"', [(int(value["start"]), int(value["end"]))], quoted
        )
        for each in regions
        for value in [each["value"]]
        # Its quotations write a line break as a backslash and an "n".
        for quoted in [value["text"].replace("\\n", " ") if isinstance(value.get("text"), str) else None]
    }
    ranges, chains = standoff.located(marked, text), []
    for relation in (each for each in results if each.get("type") == "relation"):
        if not relation.get("labels") or any(map(standoff.is_identity, relation["labels"])):
            chains.append([str(relation[end]) for end in ("from_id", "to_id")])
            if not set(chains[-1]) <= ranges.keys():
                raise InputError(f"task {name} has a relation to a region that it lacks. Export it again.")
        else:
            reading.defects.add(Defect.OTHER_RELATION, f'{where}, task {name}, "{relation["labels"][0]}"')
    document = tokenise(text, name, [cut for each in ranges.values() for cut in each])
    return standoff.labelled(document, ranges, chains, where, reading) if given else document
