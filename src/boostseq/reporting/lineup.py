"""Who is in a study's tables, and who competes in its ranks and tests."""

from dataclasses import dataclass
from typing import Any

import pandas as pd

from boostseq.methods.registry import METHODS

# A sweep of seeds, or of more variants than this, is one row: the mean of its variants.
LARGE_SWEEP = 24


@dataclass(frozen=True)
class Lineup:
    """A row is a method, a variant of a sweep, or the mean of a sweep's variants.

    `members` gives each row's variants and `bases` its registry name or class. The main tables
    have the rows `shown`: the `competitors`, and the `twins` that are the same model as one of
    them. `unranked` are the methods, other than variants, that the study's `ranked` leaves out.
    """

    members: dict[str, list[str]]
    bases: dict[str, str]
    control: str
    competitors: list[str]
    twins: dict[str, str]
    shown: list[str]
    unranked: list[str]

    @property
    def additions(self) -> list[str]:
        """In a study that has most of the talk's methods, the rows that the talk lacks."""
        talk = {name for name, method in METHODS.items() if method.in_talk}
        if 2 * len(talk & set(self.bases.values())) <= len(talk):
            return []
        return [row for row in self.shown if self.bases[row] in METHODS.keys() - talk]


def _mean_rows(variants: pd.DataFrame, ranked: list[str]) -> dict[str, str]:
    """The name of the row of each sweep that is averaged. Its best would be picked on test rows."""
    sizes = variants.drop_duplicates("method")["sweep"].value_counts().drop("", errors="ignore")
    seeds = variants[variants["setting"].str.endswith("random_state")]
    n_seeds = seeds.groupby("sweep")["value"].nunique().to_dict()
    return {
        sweep: f"{sweep} (mean of {size})"
        for sweep, size in sizes.items()
        if size > 1 and (size > LARGE_SWEEP or n_seeds.get(sweep) == size or sweep in ranked)
    }


def _twins(
    study: dict[str, Any], variants: pd.DataFrame, bases: dict[str, str], control: str
) -> dict[str, str]:
    """Map each row to the row that it repeats under another name. The control repeats none."""

    def definition(row: str) -> object:
        own = variants[variants["method"] == row]
        entry = study.get("settings", {}).get(own["sweep"].iloc[0] or row, {})
        datasets = [row in (d.get("methods") or [row]) for d in study.get("datasets", [])]
        settings = dict(zip(own["setting"], own["value"], strict=True))
        return settings, entry.get("tune"), entry.get("per_measure"), datasets

    twins: dict[str, str] = {}
    for row, base in bases.items():
        same_as = METHODS[base].same_as if base in METHODS else None
        for original in (other for other in bases if bases[other] == same_as):
            if original not in twins and definition(row) == definition(original):
                twins |= {original: row} if row == control else {row: original}
                break
    return twins


def _named_control(study: dict[str, Any], sweeps: dict[str, str]) -> str | None:
    """The control that the user named. A sweep that merely comes first does not enter a variant."""
    lead = (study.get("ranked") or [None])[0]
    first = next((v for v, sweep in sweeps.items() if lead in (None, v, sweep)), None)
    # Older folders do not say whether their control was named or is the default.
    return study.get(
        "named_control", None if study.get("control") == first else study.get("control")
    )


def make_lineup(study: dict[str, Any], variants: pd.DataFrame) -> Lineup:
    """Read the lineup from a study's keys and the rows of its variants.csv."""
    ranked = study.get("ranked") or []
    sweeps = dict(zip(variants["method"], variants["sweep"], strict=True))
    means = _mean_rows(variants, ranked)
    named = _named_control(study, sweeps)
    if named in sweeps.values() and named not in means:
        named = study["control"]

    members: dict[str, list[str]] = {}
    entries: dict[str, list[str]] = {}
    for variant, sweep in sweeps.items():
        if sweep not in means or variant in (named, *ranked):
            members[variant] = [variant]
            entries.setdefault(variant, []).append(variant)
        if sweep in means:
            members.setdefault(means[sweep], []).append(variant)
            entries[sweep] = [means[sweep]]
        elif sweep:
            entries.setdefault(sweep, []).append(variant)
    whole = [row for row in members if not sweeps.get(row)]
    wanted = [row for name in ranked for row in entries[name]] or whole
    control = entries[named][0] if named else (wanted or list(members))[0]
    entered = [row for row in members if row in wanted or (named and row == control)]

    base_of = dict(zip(variants["method"], variants["base"], strict=True))
    bases = {row: base_of[own[0]] for row, own in members.items()}
    twins = _twins(study, variants, {row: bases[row] for row in entered if row in sweeps}, control)
    competitors = [row for row in entered if row not in twins]
    # With nobody to compare, the main tables would be bare without the variants.
    shown = entered if ranked or len(competitors) > 1 else list(members)
    unranked = [row for row in whole if row not in shown]
    return Lineup(members, bases, control, competitors, twins, shown, unranked)
