"""The file formats. A new one is a module with `read(file, as_text) -> Table` and a line here.

Readers are named, not imported, so that a change to one retrains nothing that another has read.
"""

from pathlib import Path
from typing import NamedTuple


class Format(NamedTuple):
    """A format that is not text has a `signature`, which its files start with."""

    reader: str
    suffixes: tuple[str, ...]
    signature: bytes | None = None


FORMATS = {
    "arff": Format("boostseq.data.formats.arff", (".arff",)),
    "csv": Format("boostseq.data.formats.delimited", (".csv", ".tsv")),
    "xlsx": Format("boostseq.data.formats.xlsx", (".xlsx",), b"PK\x03\x04"),
    "parquet": Format("boostseq.data.formats.parquet", (".parquet",), b"PAR1"),
    "libsvm": Format("boostseq.data.formats.libsvm", (".libsvm", ".svm", ".svmlight")),
}


def uncompressed_name(path: Path) -> Path:
    """`path` without the suffix of a compression format."""
    return path.with_suffix("") if path.suffix.lower() in (".gz", ".bz2", ".xz") else path


def stated_format(path: Path, start: bytes, option: str | None) -> str | None:
    """The format that the file's first bytes, the option or the suffix give, in that order."""
    suffix = uncompressed_name(path).suffix.lower()
    signed = (name for name, f in FORMATS.items() if f.signature and start.startswith(f.signature))
    named = (name for name, f in FORMATS.items() if suffix in f.suffixes)
    return next(signed, None) or option or next(named, None)
