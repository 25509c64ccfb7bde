"""Errors whose message is meant for the user, with no traceback."""

import sysconfig
import traceback
from collections.abc import Iterable
from difflib import get_close_matches
from pathlib import Path

_MOST_CHOICES_SHOWN = 30


class InputError(ValueError):
    """A file, name or setting that the user has to correct."""


class MissingLibraryError(InputError, ModuleNotFoundError):
    """A library that only an extra installs is absent. The message has the command."""


class NotApplicableError(ValueError):
    """The method cannot be fitted on these rows. A study records the reason and goes on."""


class MemoryLimitError(NotApplicableError):
    """The fit would pass the memory limit. A higher limit tries again."""


class MemoryLimitWarning(UserWarning):
    """A search left out the settings that would pass the memory limit."""


def unknown_name(kind: str, name: object, valid: Iterable[str]) -> str:
    """Say that `name` is no known `kind`, and suggest a name that is near, or else list them."""
    by_folded_name = {choice.casefold(): choice for choice in valid}
    message, typed = f"Unknown {kind} {name!r}.", str(name).casefold()
    if nearest := get_close_matches(typed, by_folded_name, n=1, cutoff=0.65):
        return f"{message} Did you mean {by_folded_name[nearest[0]]!r}?"
    if 0 < len(by_folded_name) <= _MOST_CHOICES_SHOWN:
        return f"{message} Choices: {', '.join(by_folded_name.values())}."
    return message


def _is_users_file(name: str) -> bool:
    path = Path(name)
    libraries = (str(Path(__file__).parent), sysconfig.get_path("stdlib"))
    installed = {"site-packages", "dist-packages"} & set(path.parts)
    return path.is_file() and not installed and not any(map(path.is_relative_to, libraries))


def describe_error(error: BaseException) -> str:
    """One line on what went wrong, with the last place in the user's own code that it passed."""
    places = [(frame.filename, frame.lineno) for frame in traceback.extract_tb(error.__traceback__)]
    message = " ".join(str(error).split())
    if isinstance(error, SyntaxError):
        places, message = [*places, (error.filename or "", error.lineno)], error.msg
    elif isinstance(error, SystemExit):
        message = f"the code called sys.exit({error.code!r})"
    own = [f" ({file}, line {line})" for file, line in places if _is_users_file(file)]
    kind = "" if isinstance(error, InputError) else type(error).__name__
    return ": ".join(filter(None, [kind, message])) + "".join(own[-1:])
