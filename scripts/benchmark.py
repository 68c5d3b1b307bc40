"""Speed and memory, as ratios measured side by side in one run, on a GPU if there is one.

Each group runs in a process of its own, so that the peak memory is its own.
"""

import argparse
import importlib
import subprocess
import sys
from pathlib import Path

#: For each group, its module in benchmarks/, which has a function of the group's name.
GROUPS = {
    "epoch": "training",
    "literal": "literal",
    "selection": "selection",
    "resolve": "resolving",
    "models": "resolving",
    "batches": "resolving",
    "rows": "resolving",
    "books": "resolving",
    "commands": "commands",
    "scaling": "scaling",
    "page": "page",
    "editor": "page",
    "retraining": "retraining",
}


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("groups", nargs="*", metavar="GROUP", help=f"of {', '.join(GROUPS)} (default: all)")
    parser.add_argument("--device", default="auto", choices=("auto", "cpu", "cuda"))
    parser.add_argument("--sample", action="store_true", help="train and select on joined sample texts; no download")
    parser.add_argument("--vectors", type=Path, help="a GloVe file, in place of the download")
    parser.add_argument("--batch-tokens", type=int, default=0, help="as optimiser.batch_tokens")
    parser.add_argument("--fastcoref", metavar="PYTHON", help="the python of an environment that has fastcoref")
    parser.add_argument("--only", help=argparse.SUPPRESS)
    options = parser.parse_args()
    if unknown := set(options.groups) - GROUPS.keys():
        parser.error(f"unknown group {min(unknown)}. Choose from {', '.join(GROUPS)}.")
    if options.only:
        from benchmarks import common

        sys.path.append(str(Path(__file__).parents[1]))  # The editor's group drives the page as the tests do.

        common.start(options)
        for row in getattr(importlib.import_module(f"benchmarks.{GROUPS[options.only]}"), options.only)(options):
            print(f"  {row}", flush=True)
        print(f"  peak memory: {common.peak_memory()}")
        return 0
    return max(
        abs(subprocess.run([sys.executable, *sys.argv, "--only", group]).returncode)
        for group in options.groups or GROUPS
    )


if __name__ == "__main__":
    sys.exit(main())
