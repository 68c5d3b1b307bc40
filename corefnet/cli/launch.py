"""Handing a command to Hydra, and turning Hydra's complaints into corefnet's messages."""

import os
import re
import sys
from collections.abc import Callable, Sequence
from typing import Any

import hydra
from hydra.errors import HydraException, MissingConfigException
from omegaconf import DictConfig, OmegaConf
from omegaconf.errors import OmegaConfBaseException

from corefnet.errors import ConfigError
from corefnet.locations import CONF
from corefnet.settings import unknown_choice

_PATH_OPTIONS = (
    "output_dir",
    "init_from",
    "data.root",
    "data.train",
    "data.dev",
    "data.test",
    "embeddings.path",
    "embeddings.name",
)


def launch(name: str, task: Callable[[DictConfig], None], arguments: Sequence[str]) -> None:
    """Run ``task`` on conf/NAME.yaml with these overrides and Hydra's own flags."""
    command = sys.argv
    sweeps = [argument for argument in arguments if argument in ("-m", "--multirun")]
    # Hydra wants its flags before or after the overrides, not between them.
    rest = [argument if sweeps else _quoted(argument) for argument in arguments if argument not in sweeps]
    rest = [*_implied_by_init_from(arguments), *rest]

    def with_own_arguments(config: DictConfig) -> None:
        # Lightning starts its other processes by running sys.argv again, so that must be the whole command.
        sys.argv = command
        task(config)

    os.environ["HYDRA_FULL_ERROR"] = "1"  # Makes Hydra raise, instead of printing a traceback.
    sys.argv = [f"corefnet {name}", *sweeps, *rest]
    try:
        hydra.main(config_path=str(CONF), config_name=name, version_base="1.3")(with_own_arguments)()
    except (HydraException, OmegaConfBaseException) as error:
        raise _explained(error, name, rest) from None
    finally:
        sys.argv = command


def _quoted(argument: str) -> str:
    """Quote a path, so that Hydra's grammar does not choke on accents, brackets or "=", or read it as a number."""
    key, _, value = argument.partition("=")
    is_list = value.startswith("[") and value.endswith("]")
    if key not in _PATH_OPTIONS or value in ("", "null") or is_list or value[0] in "'\"" or "${" in value:
        return argument
    escaped = re.sub(r'(\\*)("|$)', lambda match: match[1] * 2 + ('\\"' if match[2] else ""), value)
    return f'{key}="{escaped}"'


def _implied_by_init_from(arguments: Sequence[str]) -> list[str]:
    """A continued model takes the training defaults of its own kind, unless the command chooses."""
    given = dict(argument.partition("=")[::2] for argument in arguments)
    if given.get("init_from", "null") == "null" or {"model", "experiment", "+experiment"} & given.keys():
        return []
    from corefnet.model.saving import read_description

    model = read_description(given["init_from"].strip("'\""))["model"]
    return [f"model={model['kind']}", f"model.mentions={model['mentions']}"]


def _explained(error: Exception, name: str, overrides: Sequence[str]) -> ConfigError:
    message = str(error)
    if isinstance(error, MissingConfigException) and error.missing_cfg_file and error.options:
        group, _, choice = error.missing_cfg_file.rpartition("/")
        return unknown_choice("strategy" if group == "active" else group, choice, error.options)
    if unknown := re.search(r"Could not override '([^']+)'", message):
        groups = sorted(folder.name for folder in CONF.iterdir() if folder.is_dir())
        with hydra.initialize_config_dir(str(CONF), version_base="1.3"):
            chosen = [override for override in overrides if override.partition("=")[0] in groups]
            node: Any = OmegaConf.to_container(hydra.compose(name, chosen))
        prefix = ""
        for part in unknown[1].split(".")[:-1]:
            if not isinstance(node.get(part), dict):
                break
            node, prefix = node[part], f"{prefix}{part}."
        return unknown_choice(
            "option", unknown[1], dict.fromkeys([prefix + key for key in node] + ([] if prefix else groups))
        )
    return ConfigError(
        f"the options cannot be read: {message.splitlines()[0] if message else type(error).__name__}. "
        "Write each as KEY=VALUE, and put a value with special characters in inner quotes: 'KEY=\"VALUE\"'."
    )
