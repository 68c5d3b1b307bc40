"""A run's output folder: claimed once, resumed only with the same settings, never overwritten unasked."""

import logging
import shutil
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from datetime import datetime
from itertools import count
from pathlib import Path
from typing import Any

import yaml
from filelock import FileLock, Timeout

from corefnet.errors import ConfigError
from corefnet.files import is_scratch, read_text, write_text
from corefnet.runs.config import RunSettings

log = logging.getLogger(__name__)

CONFIG = "config.yaml"
_HEADING = "# The options of a corefnet training run."
_RESULTS = (
    "model",
    "logs",
    "last.ckpt",
    "metrics.json",
    "curve.csv",
    "curve.png",
    "threshold.png",
    "matrix.png",
    "pca.png",
)
_MAY_CHANGE_ON_RESUME = (
    "trainer.",
    "logger.",
    "callbacks.",
    "epochs",
    "output_dir",
    "resume",
    "overwrite",
    "active.budget",
    "active.rounds",
)


def new_folder() -> Path:
    stamp = datetime.now().strftime("%Y-%m-%d/%H-%M-%S")
    for number in count(1):
        folder = Path("outputs", stamp if number == 1 else f"{stamp}-{number}")
        try:
            folder.mkdir(parents=True)
        except FileExistsError:
            continue
        break
    return folder


def check_folder(settings: RunSettings, config: Mapping[str, Any]) -> None:
    """Refuse a folder that holds another run, before any slow work is done."""
    if settings.output_dir is None:
        if settings.resume:
            raise ConfigError("resume=true needs the folder of the run to resume. Add output_dir=DIR.")
        return
    folder = Path(settings.output_dir).expanduser()
    if folder.exists() and not folder.is_dir():
        raise ConfigError(f"output_dir={folder} is a file. Choose a folder.")
    if (folder / CONFIG).exists() and not _is_run(folder):
        raise ConfigError(f"{folder} holds a {CONFIG} that no training run wrote. Choose another output_dir.")
    if settings.resume and _is_run(folder):
        saved = dict(_flat(yaml.safe_load(read_text(folder / CONFIG))))
        for key, value in _flat(config):
            if not key.startswith(_MAY_CHANGE_ON_RESUME) and saved.get(key, value) != value:
                raise ConfigError(
                    f"{folder} was started with {key}={saved[key]}, not {value}. Resume with the same options and data."
                )
    elif not (settings.overwrite and _is_run(folder)) and any(
        (folder / name).exists() for name in _RESULTS if name != "logs"
    ):
        raise ConfigError(
            f"{folder} holds another run. Choose another output_dir, or add resume=true or overwrite=true."
        )


def _is_run(folder: Path) -> bool:
    return (folder / CONFIG).is_file() and (folder / CONFIG).read_bytes().startswith(_HEADING.encode())


@contextmanager
def claimed_folder(settings: RunSettings, config: Mapping[str, Any]) -> Iterator[Path]:
    """The folder is this run's alone until the block ends, or the process dies."""
    folder = Path(settings.output_dir).expanduser() if settings.output_dir else new_folder()
    folder.mkdir(parents=True, exist_ok=True)
    try:
        lock = FileLock(folder / ".lock", blocking=False).acquire()
    except Timeout:
        raise ConfigError(f"another run is using {folder} now. Stop it, or choose another output_dir.") from None
    with lock:
        check_folder(settings, config)  # Again, since another run may have come and gone.
        _start(folder, settings, config)
        yield folder


def _start(folder: Path, settings: RunSettings, config: Mapping[str, Any]) -> None:
    for scratch in filter(is_scratch, folder.glob(".*.partial.ckpt")):
        scratch.unlink()
    if settings.overwrite and not settings.resume and (folder / CONFIG).is_file():
        for path in (folder / name for name in _RESULTS):
            if path.is_dir():
                shutil.rmtree(path)
            else:
                path.unlink(missing_ok=True)
    write_text(folder / CONFIG, f"{_HEADING}\n" + yaml.safe_dump(dict(config), sort_keys=False, allow_unicode=True))


def _flat(values: Mapping[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    for key, value in values.items():
        if isinstance(value, Mapping):
            yield from _flat(value, f"{prefix}{key}.")
        else:
            yield f"{prefix}{key}", value
