"""Users' names where a file name or a short label is needed."""

import hashlib
import re
from collections.abc import Sequence


def slug(name: str) -> str:
    """A part of a file name that is safe on any system, and differs for different names."""
    plain = re.sub(r"[^a-z0-9_-]+", "_", name.lower())[:40]
    return name if plain == name else f"{plain}-{hashlib.sha256(name.encode()).hexdigest()[:6]}"


def shorten(name: str, length: int = 36) -> str:
    """One line of at most `length` characters. The end is kept, since variants differ there."""
    line = " ".join(name.split())
    half = length // 2
    return line if len(line) <= length else f"{line[: length - half - 1]}…{line[-half:]}"


def counted(count: int, noun: str) -> str:
    return f"{count} {noun}" if count == 1 else f"{count} {noun}s"


def listed(names: Sequence[str], most: int = 6) -> str:
    """As in "a, b and c", or "a, b and 9 more"."""
    shown = (
        list(names) if len(names) <= most else [*names[: most - 1], f"{len(names) - most + 1} more"]
    )
    return " and ".join(filter(None, [", ".join(shown[:-1]), *shown[-1:]]))


def in_sentence(title: str) -> str:
    """A measure's title in the middle of a sentence."""
    is_name = title.startswith(("Hamming", "Jaccard", "Brier")) or "_" in title
    return title if is_name else title[:1].lower() + title[1:]
