"""Compare strategies on a labelled corpus. Takes Hydra overrides; see "corefnet simulate --help"."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from omegaconf import DictConfig


def run(arguments: Sequence[str]) -> None:
    from corefnet.cli.launch import launch

    launch("simulate", _task, arguments)


def _task(config: "DictConfig") -> None:
    from corefnet.report.summary import table
    from corefnet.runs.study.simulate import simulate

    study = simulate(config)
    if not study.summaries:
        return
    costs = {f"Cost in {axis}": table(study.summaries, axis) for axis in ("answers", "minutes")}
    for title, rows in (costs | study.tables).items():
        print(title)
        first, *widths = (max(map(len, column)) for column in zip(*rows, strict=True))
        for name, *values in rows:
            print(name.ljust(first), *map(str.rjust, values, widths), sep="  ")
        print()
    print(f"The report is {study.folder / 'report.html'}")
