"""Where a run's numbers and plots go: always CSV, and wandb if asked. No document text leaves unless asked."""

import csv
import io
import os
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from pytorch_lightning.loggers import CSVLogger, Logger, WandbLogger
from pytorch_lightning.utilities import rank_zero_only

from corefnet.errors import ConfigError
from corefnet.files import write_text
from corefnet.report import plots
from corefnet.report.diagnostics import Plot
from corefnet.runs.config import LoggerSettings

_CURVE_SCORES = ("pair_f1", "conll_f1")


class AtomicCSVLogger(CSVLogger):
    """Lightning's own writes in place, and a kill can leave half a file."""

    def __init__(self, folder: Path) -> None:
        super().__init__(folder, name="logs")
        self.rows: list[dict[str, Any]] = []

    @rank_zero_only
    def log_metrics(self, metrics: Mapping[str, Any], step: int | None = None) -> None:
        self.rows.append({**metrics, "step": step})
        text = io.StringIO()
        writer = csv.DictWriter(text, sorted({name for row in self.rows for name in row}), lineterminator="\n")
        writer.writeheader()
        writer.writerows(self.rows)
        write_text(Path(self.log_dir, "metrics.csv"), text.getvalue())

    def save(self) -> None:
        """Each row is saved as it comes."""


class Tracker:
    def __init__(self, settings: LoggerSettings, folder: Path, run: Any = None) -> None:
        self.settings, self.folder, self.run = settings, folder, run
        self.loggers: list[Logger] = [AtomicCSVLogger(folder)]
        if run is not None:
            self.loggers.append(WandbLogger(experiment=run))
            # By exact name: an overlapping pattern would race with Lightning's "*".
            for name in (f"curve/{split}_{score}" for split in ("dev", "test") for score in _CURVE_SCORES):
                run.define_metric(name, step_metric="curve/answers")

    def curve_point(self, rows: Sequence[Mapping[str, Any]]) -> None:
        if self.run is not None and rows:
            scores = {f"curve/{row['split']}_{score}": row[score] for row in rows for score in _CURVE_SCORES}
            self.run.log({f"curve/{name}": rows[0][name] for name in ("round", "answers", "minutes")} | scores)

    def summary(self, values: Mapping[str, float]) -> None:
        if self.run is not None:
            self.run.summary.update(dict(values))

    def table(self, name: str, rows: Sequence[Mapping[str, Any]]) -> None:
        if self.run is not None and rows:
            import wandb

            self.run.log({name: wandb.Table(list(rows[0]), [list(row.values()) for row in rows])})

    def model(self, folder: Path) -> None:
        if self.run is not None and self.settings.log_model:
            self.run.log_artifact(str(folder.resolve()), name=f"model-{self.run.id}", type="model", aliases=["best"])

    def plot(self, name: str, plot: Plot) -> None:
        plots.save(plot.figure, self.folder / f"{name}.png")
        if self.run is not None:
            import wandb

            with TemporaryDirectory() as scratch:
                path = Path(scratch) / f"{name}.png"
                plots.save(plot.figure if self.settings.log_text else plot.without_text, path)
                self.run.log({f"plots/{name}": wandb.Image(str(path))})


@contextmanager
def tracking(
    settings: LoggerSettings, folder: Path, config: Mapping[str, Any], is_main: bool = True
) -> Iterator[Tracker]:
    if settings.name != "wandb" or not is_main:
        yield Tracker(settings, folder)
        return
    # wandb reads this as it is imported and as its service starts.
    os.environ["WANDB_ERROR_REPORTING"] = str(settings.report_errors).lower()
    import wandb

    private = wandb.Settings(
        console="auto" if settings.log_console else "off",
        x_disable_stats=not settings.log_system,
        x_disable_meta=not settings.log_system,
        x_disable_machine_info=not settings.log_system,
        x_save_requirements=settings.log_system,
        disable_git=not settings.log_system,
        save_code=False,
        host=None if settings.log_system else "hidden",
    )
    try:
        run = wandb.init(
            project=settings.project,
            entity=settings.entity,
            group=settings.group,
            name=settings.run_name,
            dir=folder.resolve(),  # wandb's service has a working directory of its own.
            config=dict(config),
            mode="offline" if settings.offline else None,
            settings=private,
        )
    except wandb.Error as error:
        reason = str(error).splitlines()[0]
        raise ConfigError(f'wandb could not start ({reason}). Run "wandb login", or add logger.offline=true.') from None
    status = 1
    try:
        yield Tracker(settings, folder, run)
        status = 0
    finally:
        # Lightning's logger would leave the run open, and "with run" would print a traceback for any error.
        run.finish(exit_code=status)
