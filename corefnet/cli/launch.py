"""Handing a command to Hydra, and turning Hydra's complaints into corefnet's messages."""

import os
import re
import sys
from collections.abc import Callable, Sequence
from dataclasses import asdict
from typing import Any

import hydra
from hydra.errors import HydraException, MissingConfigException
from omegaconf import DictConfig, OmegaConf
from omegaconf.errors import OmegaConfBaseException

from corefnet.errors import ConfigError, CorefnetError
from corefnet.locations import CONF
from corefnet.settings import parse_settings, unknown_choice

_PATH_OPTIONS = (
    "output_dir",
    "init_from",
    "data.root",
    "data.train",
    "data.dev",
    "data.test",
    "embeddings.path",
    "embeddings.name",
    "data.teacher",
)


def launch(name: str, task: Callable[[DictConfig], None], arguments: Sequence[str]) -> None:
    """Run ``task`` on conf/NAME.yaml with these overrides and Hydra's own flags."""
    command = sys.argv
    sweeps = [argument for argument in arguments if argument in ("-m", "--multirun")]
    if sweeps and any(argument.partition("=")[0] in ("-c", "--cfg", "-i", "--info") for argument in arguments):
        raise ConfigError("--cfg and --info show one run, and --multirun makes many. Leave out --multirun.")
    # Hydra wants its flags before or after the overrides, not between them.
    rest = [_quoted(argument, bool(sweeps)) for argument in arguments if argument not in sweeps]
    rest = [*_implied_by_init_from(arguments), *rest]

    mistakes: list[CorefnetError] = []

    def with_own_arguments(config: DictConfig) -> None:
        # Lightning starts its other processes by running sys.argv again, so that must be the whole command.
        sys.argv = command
        try:
            task(config)
        except CorefnetError as error:
            if sweeps:
                raise  # Hydra adds a line that says which job it was.
            mistakes.append(error)

    os.environ["HYDRA_FULL_ERROR"] = "1"  # Makes Hydra raise, instead of printing a traceback.
    sys.argv = [f"corefnet {name}", *sweeps, *rest]
    try:
        hydra.main(config_path=str(CONF), config_name=name, version_base="1.3")(with_own_arguments)()
    except (HydraException, OmegaConfBaseException) as error:
        raise _explained(error, name, rest) from None
    finally:
        sys.argv = command
    if mistakes:
        raise mistakes[0]


def _quoted(argument: str, sweeps: bool = False) -> str:
    """Quote each path, so that Hydra's grammar does not choke on accents, brackets or "=", or read it as a number."""
    key, _, value = argument.partition("=")
    if key.lstrip("+") not in _PATH_OPTIONS or not value or "${" in value or value[0] in "'\"":
        return argument
    is_list = value.startswith("[") and value.endswith("]")
    if not (is_list or sweeps):
        return f"{key}={_in_quotes(value)}"
    if sweeps and re.fullmatch(r"\w+\(.*\)", value):  # One of Hydra's own functions, such as glob(...).
        return argument
    items = re.sub(r"""\s*("[^"]*"|'[^']*'|[^,[\]]*[^,[\]\s])""", lambda item: _in_quotes(item[1]), value)
    return f"{key}={items}"


def _in_quotes(value: str) -> str:
    if value == "null" or value[0] in "'\"":
        return value
    return '"' + re.sub(r'(\\*)("|$)', lambda match: match[1] * 2 + ('\\"' if match[2] else ""), value) + '"'


def _implied_by_init_from(arguments: Sequence[str]) -> list[str]:
    """A continued model's own settings become the defaults, so that the recorded options are the true ones."""
    given = dict(argument.partition("=")[::2] for argument in arguments)
    if "init_from" not in given and (named := _of_experiment(given.get("experiment"))):
        given["init_from"] = named
    if given.get("init_from", "null") == "null":
        return []
    from corefnet.model.kinds import MODELS
    from corefnet.model.saving import SHAPE_SETTINGS, read_description

    description = read_description(given["init_from"].strip("'\""))
    model, embedder = description["model"], description["embedder"]
    model_class = MODELS[model["kind"]]
    # Checked first, so that nothing but a model's settings can pass from its file into the options.
    stored = {key: value for key, value in model.items() if key != "kind"}
    model |= asdict(parse_settings(model_class.settings_class, stored, f"{given['init_from']}: model"))
    free = ("embeddings.tune", "embeddings.cache", "embeddings.precision")
    for key in (key for key in given if key.startswith("embeddings") and key not in free):
        if key != "embeddings" or given[key] != embedder["kind"]:
            raise ConfigError(f"init_from keeps its own embedder, so {key} would do nothing. Remove it.")
    if given.get("model", model["kind"]) != model["kind"]:
        raise ConfigError(f"init_from={given['init_from']} is a {model['kind']} model. Remove model={given['model']}.")
    # An experiment file has its own say in everything but the sizes.
    kept = SHAPE_SETTINGS & model.keys() if "experiment" in given else model.keys() - {"kind", "tags"}
    # A model of the user's own starts from the options of the class that it extends.
    group = next(vars(each)["kind"] for each in reversed(model_class.__mro__) if "kind" in vars(each))
    implied = [
        f"model={group}",
        *(f"++model.{key}={model[key]}" for key in sorted(kept) if f"model.{key}" not in given),
    ]
    implied += [f"model.kind={model['kind']}"] * (group != model["kind"])
    if embedder["kind"] == "transformer":
        implied += [
            "embeddings=transformer",
            _quoted(f"embeddings.name={embedder['name']}"),
            f"embeddings.tune={embedder['tune']}",
        ]
    return [override for override in implied if override.partition("=")[0] not in given]


def _of_experiment(name: str | None) -> str | None:
    path = CONF / "experiment" / f"{name}.yaml"
    return OmegaConf.select(OmegaConf.load(path), "init_from", default=None) if path.is_file() else None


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
