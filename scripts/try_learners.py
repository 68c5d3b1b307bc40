"""Other ways to learn from the labels of study_raw_text: CoNLL F1 on the first 2,000 tokens of CRAFT's dev articles."""

import argparse
import json
from collections import defaultdict
from pathlib import Path
from statistics import mean

from learners.rounds import pools
from learners.trials import TRIALS, Round

from corefnet.files import write_text


def run(folder: Path, trials: list[str], seed: int, numbers: list[int]) -> None:
    round = None
    for number, pool in enumerate(pools(folder, seed), start=1):
        round = Round(pool, seed, round)
        for trial in trials if number in numbers else ():
            if not (path := folder / f"round-{number}-seed-{seed}-{trial}.json").exists():
                write_text(path, json.dumps(dict(TRIALS[trial](round))))


def report(folder: Path) -> None:
    scores: dict[tuple[str, str], list[float]] = defaultdict(list)
    for path in sorted(folder.glob("round-*.json")):
        for name, score in json.loads(path.read_text(encoding="utf-8")).items():
            scores[name, path.name.split("-")[1]].append(score)
    print("Predicted mentions, singletons dropped. The mean, and each seed.")
    for (name, number), found in sorted(scores.items()):
        print(f"{name:<40} round {number}  {mean(found):.1f}  ({' '.join(f'{each:.1f}' for each in found)})")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="keeps the answers and the scores, so that a second run goes on")
    parser.add_argument("--trials", nargs="*", choices=TRIALS, default=list(TRIALS))
    parser.add_argument("--seeds", nargs="*", type=int, default=[0, 1, 2])
    parser.add_argument("--rounds", nargs="+", type=int, default=[2, 3, 4], help="these end near 1, 3 and 8 hours")
    arguments = parser.parse_args()
    for seed in arguments.seeds:
        run(arguments.folder, arguments.trials, seed, arguments.rounds)
    report(arguments.folder)
