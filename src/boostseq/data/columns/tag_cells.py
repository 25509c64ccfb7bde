"""The spellings of one cell of tags: lists, dictionaries and vectors as programs print them."""
# ruff: noqa: RUF001

import ast
import json
import re
import warnings
from contextlib import suppress
from typing import Any

from boostseq.data.names import TRUTH_VALUES

# Each tag that a cell mentions, and whether the row has it.
Tags = list[tuple[str, bool]]

_QUOTED = r"""[bu]?'(?:[^'\\]|\\.)*+'|[bu]?"(?:[^"\\]|\\.)*+\""""
_ITEM = re.compile(rf"{_QUOTED}|\d++")
_WITHOUT_COMMAS = re.compile(rf"(?:\s*+(?:{_ITEM.pattern}))+\s*")
_BARE_ITEM = re.compile(r' ?"([^"]*+)"|([^;|,，、；]+)')
_NUMPY_SCALAR = re.compile(rf"\bnp\.\w++\(({_QUOTED}|[^()]*+)\)")
_CONTAINER = re.compile(
    r"(?:np\.|pd\.)?(?:array|list|set|frozenset|tuple|tensor|Index)"
    r"\((.*?)(?:,\s*+dtype=[^=]*)?\)|c(\([\"\d].*\))",
    re.DOTALL,
)
_VECTOR = re.compile(r"(?:[\s,;|]*+(?:[-+\d.e]++|true|false))++[\s,;|]*+", re.IGNORECASE)
_NAME_KEYS = ("name", "label", "tag", "title")


def _literal(text: str) -> Any:
    for parse in (json.loads, ast.literal_eval):
        with (
            suppress(SyntaxError, TypeError, ValueError, MemoryError, RecursionError),
            warnings.catch_warnings(action="ignore"),
        ):
            return parse(text)
    return None


def _name(item: Any) -> str:
    if isinstance(item, dict):
        by_key = {str(key).casefold(): value for key, value in item.items()}
        if (key := next(filter(by_key.__contains__, _NAME_KEYS), None)) is None:
            raise ValueError(f"holds an object with none of the keys {', '.join(_NAME_KEYS)}")
        if any(isinstance(value, bool | float) for value in item.values()):
            raise ValueError("gives its tags scores or flags. List only the tags that apply")
        return _name(by_key[key])
    if isinstance(item, list | tuple | set):
        raise ValueError("is a list of lists, not of tags")
    if item is ...:
        raise ValueError("is a list that was cut short when it was printed")
    return item.decode(errors="replace") if isinstance(item, bytes) else str(item)


def unwrapped(text: str) -> str:
    """`text` without the quotes of a printed string, or a call such as `array(...)` around it."""
    text = _NUMPY_SCALAR.sub(r"\1", text.strip())
    if call := _CONTAINER.fullmatch(text):
        text = call[1] or call[2] or ""
    if re.fullmatch(_QUOTED, text) and (inside := _literal(text)) is not None:
        return unwrapped(_name(inside))
    return "" if text == "character(0)" else text


def _from_mapping(mapping: dict[Any, Any]) -> Tags:
    truths = [TRUTH_VALUES.get(str(value).casefold()) for value in mapping.values()]
    if None not in truths:
        return [(_name(key), bool(truth)) for key, truth in zip(mapping, truths, strict=True)]
    if any(str(key).casefold() in _NAME_KEYS for key in mapping):
        return [(_name(mapping), True)]
    # Codes with their names, such as {"/m/02l7c8": "Romance"}.
    if set(truths) == {None} and all(isinstance(v, str) for v in mapping.values()):
        return [(_name(key), True) for key in mapping]
    raise ValueError("gives its tags values other than 0/1, true/false or yes/no")


def listed(text: str) -> Tags | None:
    """The tags of a list or dictionary as JSON, Python, R, NumPy or PostgreSQL writes it.

    The result is None for any other text. A `ValueError` says why a list is not one of tags.
    """
    brackets, inside = text[:1] + text[-1:], text[1:-1]
    if brackets not in ("[]", "()", "{}"):
        if re.match(r"""[\[{][\s{]*['"]""", text):
            raise ValueError("starts a list that never ends")
        return None
    if _WITHOUT_COMMAS.fullmatch(inside):
        # Python would join NumPy's ['a' 'b'] into one text.
        text = f"[{','.join(_ITEM.findall(inside))}]"
    value = _literal(text)
    if isinstance(value, dict):
        return _from_mapping(value)
    if not isinstance(value, list | tuple | set):
        if brackets == "()" or brackets[1] in inside:
            return None
        if " ..." in inside or re.search(r"""['"]\s*:""", inside):
            raise ValueError("is a list or dictionary that cannot be read in full")
        value = [quoted or unwrapped(bare) for quoted, bare in _BARE_ITEM.findall(inside)]
    return [(_name(item), True) for item in value if item is not None]


def vector(text: str) -> list[float] | None:
    """The numbers of a cell that holds nothing else, with true and false as 1 and 0."""
    if not _VECTOR.fullmatch(inside := text.strip("[](){}")):
        return None
    try:
        words = re.findall(r"[^\s,;|]+", inside.casefold())
        return [TRUTH_VALUES[word] if word in TRUTH_VALUES else float(word) for word in words]
    except ValueError:
        return None
