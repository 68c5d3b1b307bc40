"""The metrics, and the start of the commands that need no model."""

import os
import subprocess
import sys
import tempfile
from argparse import Namespace
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from benchmarks.common import in_turns
from corefnet.corpus import read_documents, write_documents
from corefnet.corpus.sample import sample
from corefnet.metrics import score_documents


def commands(options: Namespace) -> Iterator[str]:
    if reference := os.environ.get("COREFNET_REFERENCE"):
        cases = Path(reference, "scorer-cases/litbank")
        key, response = (read_documents(cases / name) for name in ("fold0-test.key", "string-match.response"))
        (spent,) = in_turns(lambda: score_documents(key, response), turns=9)
        yield f"all metrics on LitBank's fold 0 test split: {spent * 1000:.0f} ms (target: under 50)"
    else:
        yield "the metrics were not timed, because COREFNET_REFERENCE is not set"
    with tempfile.TemporaryDirectory() as folder:
        file = f"{folder}/sample.conll"
        write_documents(sample().train, file)
        for arguments in (["--help"], ["score", file, file], ["stats", file]):
            run = partial(
                subprocess.run, [sys.executable, "-m", "corefnet", *arguments], capture_output=True, check=True
            )
            yield f"corefnet {arguments[0]}: {in_turns(run, turns=5)[0]:.2f} s (target: under 1)"
