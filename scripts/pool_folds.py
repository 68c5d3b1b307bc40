"""LitBank as it is published: train on each of the ten folds, pool the test predictions, and score them once.

Finished folds are kept, so it can be run again after an interruption, or side by side with different --folds.
"""

import argparse
import sys
from pathlib import Path

from release import caching

from corefnet.cli.main import main as corefnet
from corefnet.cli.options import score_table
from corefnet.corpus import named
from corefnet.metrics import score_documents


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--folds", type=int, nargs="+", help="train only these, and score nothing")
    options = parser.parse_args()
    for fold in options.folds or range(10):
        run = options.folder / str(fold)
        if not (run / "metrics.json").exists():
            status = corefnet(
                ["train", "experiment=ranking_litbank", f"data.fold={fold}", f"output_dir={run}", "resume=true"]
            )
            if status:
                sys.exit(status)
    if options.folds:
        return
    key, response = [], []
    for fold in range(10):
        test, resolver = named.litbank(fold).test, caching(str(options.folder / str(fold)), precision="float32")
        key += test
        response += resolver.resolve(test)
    print(f"LitBank, {len(key)} test documents of ten folds, predicted mentions, singletons kept")
    print(score_table(score_documents(key, response)))


if __name__ == "__main__":
    main()
