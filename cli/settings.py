"""The flags that have a key of the same name in the configuration, and how the two combine."""

from __future__ import annotations

import argparse
import os
from collections.abc import Callable
from typing import Any

from ..migrate_rules.batch.patterns import Exclusions
from ..migrate_rules.batch.settings import Settings
from ..migrate_rules.engine.options import Options
from ..releases import EVERY_2X, V1_10, Release, ReleaseRange
from .config import FROM_TARGET, KEYS, Config, ConfigFinder, rule_names
from .errors import UsageError


def add_setting_arguments(parser: argparse.ArgumentParser) -> None:
    """Add the flags. Each defaults to None, which leaves the choice to the configuration."""
    group = parser.add_argument_group("settings", "Each overrides the key of the same name in [tool.msrewrite].")
    group.add_argument(
        "--to",
        metavar="RELEASE",
        type=_checked(ReleaseRange.parse),
        help=f"the release to port to, or a range of them (default: {EVERY_2X})",
    )
    group.add_argument(
        "--from",
        metavar="RELEASE",
        type=_checked(lambda text: text if text == FROM_TARGET else Release.parse(text)),
        help=f"the release that the code was written for, or `{FROM_TARGET}` for the same as --to "
        "(default: what each project's dependency and API show)",
    )
    rules: dict[str, Any] = {"metavar": "RULE,...", "action": "extend", "type": _checked(_rule_list)}
    group.add_argument("--select", **rules, help="run only these rules")
    group.add_argument("--ignore", **rules, help="do not run these rules")
    group.add_argument(
        "--exclude", metavar="PATTERN,...", action="extend", type=_split, help="skip paths, written as in .gitignore"
    )
    switch: dict[str, Any] = {"action": argparse.BooleanOptionalAction, "default": None}
    group.add_argument("--docstrings", **switch, help="also migrate the >>> examples in docstrings")
    group.add_argument("--markdown", **switch, help="also migrate the Python fences of Markdown files")


class SettingsFinder:
    """Gives the settings for the files of a folder: the flags, over the nearest configuration."""

    def __init__(self, args: argparse.Namespace) -> None:
        self._flags = {key: value for key, value in vars(args).items() if key in KEYS and value is not None}
        self._configs = ConfigFinder()
        self._by_config: dict[str, Settings] = {}

    def __call__(self, folder: str) -> Settings:
        config = self._configs.for_folder(folder)
        if config.path not in self._by_config:
            self._by_config[config.path] = self._combine(config)
        return self._by_config[config.path]

    def _combine(self, config: Config) -> Settings:
        values = {**config.values, **self._flags}

        def origin(key: str) -> str:
            return f"`{key}` in {config.path}" if key in config.values and key not in self._flags else f"--{key}"

        target, source = values.get("to", EVERY_2X), values.get("from")
        if target.first < V1_10:
            raise UsageError(f"{origin('to')} is {target}, but must be {V1_10} or later")
        if isinstance(source, Release) and target.last < source:
            hint = "; 2.1 comes before 2.10" if target.last == Release(2, 1) else ""
            raise UsageError(
                f"{origin('to')} is {target}, which is before {origin('from')}, {source}: "
                f"code is only ported forward, so use --to {source} or later{hint}"
            )
        ignore = frozenset(values.get("ignore", ()))
        if "ignore" not in self._flags:
            ignore -= frozenset(self._flags.get("select", ()))
        options = Options(
            target,
            None if source == FROM_TARGET else source,
            frozenset(values.get("select", ())),
            ignore,
            values.get("renames", ()),
            from_target=source == FROM_TARGET,
            source_origin=f"--from {FROM_TARGET}" if source == FROM_TARGET else origin("from"),
            target_origin=origin("to") if "to" in values else "",
        )

        base = os.curdir if "exclude" in self._flags else os.path.dirname(config.path)
        try:
            exclusions = Exclusions(base, values["exclude"]) if values.get("exclude") else None
        except ValueError as error:
            raise UsageError(f"{origin('exclude')}: {error}") from error
        return Settings(options, exclusions, values.get("docstrings", False), values.get("markdown", False))


def _split(text: str) -> list[str]:
    return [item.strip() for item in text.split(",") if item.strip()]


def _rule_list(text: str) -> frozenset[str]:
    return rule_names(_split(text))


def _checked(convert: Callable[[str], object]) -> Callable[[str], object]:
    """Have argparse show the message of a ValueError, which it would replace with its own."""

    def checked(text: str) -> object:
        try:
            return convert(text)
        except ValueError as error:
            raise argparse.ArgumentTypeError(str(error)) from error

    return checked
