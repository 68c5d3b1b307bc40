"""Compare corefnet's scores with the CorefUD scorer's on that scorer's own test files. Give a checkout of it."""

import logging
import sys
from collections import Counter
from pathlib import Path

from corefnet import InputError
from corefnet.corpus.defects import Defect, Reading
from corefnet.corpus.formats import documents_in
from corefnet.metrics import score_documents


def outcome(key: Path, response: Path, match: str) -> str:
    from scorer.corefud.reader import CorefUDReader
    from scorer.eval import evaluator

    theirs, reading = CorefUDReader(keep_singletons=True, match=match), Reading(keeps_masked=True)
    try:
        theirs.get_coref_infos(str(key), str(response))
    except Exception:  # Some of its files are there to be refused.
        return "refused by the CorefUD scorer"
    try:
        ours = score_documents(*(list(documents_in(path, reading)) for path in (key, response)), match=match)
    except InputError:
        return f"refused here: {response.name}"
    metrics = {"muc": evaluator.muc, "b_cubed": evaluator.b_cubed, "ceaf_e": evaluator.ceafe, "lea": evaluator.lea}
    expected = {
        name: 100 * evaluator.evaluate_documents(theirs.doc_coref_infos, each)[2] for name, each in metrics.items()
    }
    if all(abs(ours[name]["f1"] - value) < 0.01 for name, value in expected.items()):
        return "equal"
    for defect in (Defect.DISCONTINUOUS_MENTION, Defect.DOUBLED_SPAN, Defect.EMPTY_MENTION):
        if reading.defects.counts[defect]:
            return f"different, with {defect.name.lower()}"
    return f"different: {response.parent.name}/{response.name}"


if __name__ == "__main__":
    logging.disable(logging.CRITICAL)
    sys.path.append(sys.argv[1])
    responses = sorted(Path(sys.argv[1], "tests/tests-corefud").rglob("*.response"))
    for match in ("exact", "head"):
        keys = (each.with_name(f"{each.stem.rpartition('-')[0]}.key") for each in responses)
        print(match, dict(Counter(outcome(*pair, match) for pair in zip(keys, responses, strict=True))))
