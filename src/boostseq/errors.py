"""Errors whose message is meant for the user, with no traceback."""

from collections.abc import Iterable
from difflib import get_close_matches


class InputError(ValueError):
    """A file, name or setting that the user has to correct."""


class NotApplicableError(ValueError):
    """The method cannot be fitted on these rows. A study records the reason and goes on."""


class MemoryLimitError(NotApplicableError):
    """The fit would pass the memory limit. A higher limit tries again."""


def unknown_name(kind: str, name: object, valid: Iterable[str]) -> str:
    """Say that `name` is no known `kind`, and suggest the nearest valid name."""
    by_folded_name = {choice.casefold(): choice for choice in valid}
    nearest = get_close_matches(str(name).casefold(), by_folded_name, n=1, cutoff=0)
    hint = f" Did you mean {by_folded_name[nearest[0]]!r}?" if nearest else ""
    return f"Unknown {kind} {name!r}.{hint}"
