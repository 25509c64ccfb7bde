"""Reading a study's YAML so that a name such as `1.10` or `007` stays what was typed."""

import warnings
from pathlib import Path
from typing import Any

from ruamel.yaml import YAML
from ruamel.yaml.constructor import SafeConstructor
from ruamel.yaml.error import MarkedYAMLError, YAMLError

from boostseq.errors import InputError

_MOST_VALUES = 1_000_000


class _Typed(str):
    """A scalar as it was typed, for where a name is expected, and the `value` that YAML reads."""

    value: Any


class _Constructor(SafeConstructor):
    def keep_text(self, node: Any) -> _Typed:
        scalar = _Typed(node.value)
        scalar.value = SafeConstructor.yaml_constructors[node.tag](self, node)
        return scalar

    def construct_mapping(self, node: Any, deep: bool = False) -> Any:
        for key, _ in node.value:
            if not str(key.tag).endswith(":merge") and isinstance(key.value, str):
                key.tag = "tag:yaml.org,2002:str"
        return super().construct_mapping(node, deep)


for _kind in ("int", "float", "bool"):
    _Constructor.add_constructor(f"tag:yaml.org,2002:{_kind}", _Constructor.keep_text)
for _kind in ("timestamp", "value"):
    _Constructor.add_constructor(f"tag:yaml.org,2002:{_kind}", _Constructor.construct_yaml_str)


def typed(value: Any) -> Any:
    """Return `value` with numbers and booleans in place of the text that spelt them."""
    if isinstance(value, list):
        return [typed(item) for item in value]
    if isinstance(value, dict):
        return {key: typed(item) for key, item in value.items()}
    return value.value if isinstance(value, _Typed) else value


def _check_size(content: Any) -> None:
    pending = [content]
    for _ in range(_MOST_VALUES):
        if not pending:
            return
        if isinstance(value := pending.pop(), dict | list):
            pending += value.values() if isinstance(value, dict) else value
    raise InputError(f"its aliases run in a circle, or expand to over {_MOST_VALUES} values.")


def parse_yaml(text: str, source: object) -> Any:
    """Return the content of `text`. An error names `source`, the line and the cause."""
    reader = YAML(typ="safe", pure=True)
    reader.Constructor = _Constructor
    try:
        with warnings.catch_warnings(action="ignore"):
            _check_size(content := reader.load(text))
    except MarkedYAMLError as error:
        line = f", line {error.problem_mark.line + 1}" if error.problem_mark else ""
        hint = " Use spaces, not tabs or no-break spaces." if {"\t", "\xa0"} & set(text) else ""
        cause = str(error.problem).partition(" with value ")[0]
        raise InputError(f"{source}{line}: {cause}.{hint}") from None
    except RecursionError:
        raise InputError(f"{source}: the text is nested too deeply.") from None
    except (YAMLError, ValueError, TypeError) as error:
        raise InputError(f"{source}: {' '.join(str(error).split())}") from None
    return content


def read_yaml(path: Path) -> Any:
    try:
        return parse_yaml(path.read_text(encoding="utf-8-sig"), path)
    except OSError as error:
        raise InputError(f"{path}: cannot be read: {error.strerror}.") from None
    except UnicodeDecodeError:
        raise InputError(f"{path}: this is not UTF-8 text. Save the file as UTF-8.") from None
