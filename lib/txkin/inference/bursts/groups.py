"""`txkin.fit_groups`: one gene under several conditions."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from txkin import progress as showing
from txkin import rules
from txkin.errors import InputError
from txkin.inference.bursts import units
from txkin.inference.bursts.analysis import changes as comparing
from txkin.inference.bursts.analysis.one_gene import Analysis, gains
from txkin.inference.bursts.data import levels
from txkin.inference.bursts.data.experiment import describing, experiment
from txkin.inference.bursts.fitting import fit_experiment, resolve_model
from txkin.inference.bursts.reported import Result
from txkin.inference.bursts.result import Fit, analysis_of
from txkin.jsonable import jsonable
from txkin.rules import LEVEL
from txkin.words import groups as words

#: More groups than this cannot be shown or read, and usually mean that the wrong column was named.
MAX_GROUPS = 200
_NUMBERS = ["fold", "low", "high", "p_value"]


@dataclass(frozen=True, eq=False, repr=False)
class Groups(Result):
    """A fit for each group, and how each differs from the reference group."""

    _writer = words
    fits: dict[str, Fit]
    reference: str
    #: One row per group and `parameter`, of which the first is the mean: the `fold` change over the
    #: reference, its 95% interval (`low`, `high`), the `p_value` of no change, and Holm's
    #: `p_adjusted`. The means are adjusted as one family, and k_on and the burst size as another.
    #: `replicate_df` is 0 where there are no replicates to judge the change against.
    changes: pd.DataFrame
    #: The model under which bursts are compared: the one that the groups support best together.
    model: str
    #: Whether replicates of one label are paired across the groups.
    paired: bool
    #: What the sentences call a group, as in "group treated" or "time 17".
    noun: str = "group"

    @property
    def unresolved(self) -> list[str]:
        """Groups whose mean differs from the reference's, though neither parameter is shown to."""
        shown = self.changes[self.changes["p_adjusted"] < LEVEL]
        tested = comparing.compared(self.fits[self.reference].model)[:2]
        explained = set(shown["group"][shown["parameter"].isin(tested)])
        return [
            name for name in shown["group"][shown["parameter"] == "mean"] if name not in explained
        ]

    def per(self, unit: str | None = None) -> "Groups":
        """Returns the same result with its rates in another unit of time, as `Fit.per` does."""
        if unit is None and self.fits[self.reference].lifetime:
            unit = self.fits[self.reference].per().unit.removeprefix("per ")
        return replace(self, fits={label: one.per(unit) for label, one in self.fits.items()})

    def summary(self) -> pd.DataFrame:
        """Returns every group's summary, stacked."""
        return pd.concat({label: one.summary() for label, one in self.fits.items()})

    def to_dict(self) -> dict[str, Any]:
        """Returns the result as plain data, with None for an unbounded or undefined number."""
        return {
            "groups": {label: one.to_dict() for label, one in self.fits.items()},
            "changes": jsonable(self.changes.to_dict("records")),
            "unresolved": self.unresolved,
            "comparison_model": self.model,
            "paired": self.paired,
            "verdict": self.verdict(),
        }

    def verdict(self) -> str:
        """Returns what changed, and how far that can be put down to burst frequency or size."""
        return " ".join(text for topic, text in self.sentences().items() if topic != "scope")

    def changes_table(self) -> pd.DataFrame:
        """Returns the fold changes as text, a row for each group."""
        return words.folds(self.findings())

    def findings(self) -> words.Comparison:
        """Returns what was found, as plain data, with only the posteriors already sampled."""
        found = {k: one.findings(one.is_sampled) for k, one in self.fits.items()}
        fitted = {label: one for label, one in self.fits.items() if one.estimable}
        tests = {label: analysis_of(one).goodness(self.model)[2] for label, one in fitted.items()}
        return words.Comparison(
            found,
            self.reference,
            self.changes,
            self.model,
            tests,
            self.paired,
            self.noun,
            comparing.compared(self.fits[self.reference].model),
        )


def fit_groups(
    counts: Any,
    groups: Any,
    *,
    reference: Any = None,
    paired: bool = False,
    lifetime: Any = None,
    half_life: Any = None,
    noun: str = "group",
    progress: bool = False,
    **options: Any,
) -> Groups:
    """Fit each group of cells, and compare its mean and its bursts with the reference's.

    Other arguments are those of `fit`. The reference size is by default the mean over all groups. A
    group's posterior is sampled only when it is first used.

    Args:
        groups: A label for each cell.
        reference: The group to compare with. By default, the first that can be fitted.
        replicate: Each cell's slide, culture or day. Changes are then judged against the scatter
            between replicates. Without them, the result is about these samples only.
        paired: Whether a replicate's label means the same day or donor in every group.
        lifetime: As for `fit`; or a dict or Series that gives each group its own.
        half_life: The same.
        noun: What the sentences call a group.

    Returns:
        Each group's fit, and the changes. Print it for the findings in plain words.
    """
    if groups is None:
        raise InputError("Give each cell's group.")
    given = experiment(counts, groups=groups, **describing(options))
    labels = pd.Categorical(given.group)
    names = [str(label) for label in labels.categories]
    if len(names) > MAX_GROUPS:
        raise InputError(f"There are {len(names):,} groups; the limit is {MAX_GROUPS}.")
    if reference is not None and str(reference) not in names:
        raise InputError(f"There is no group {reference!r}. The groups are {', '.join(names)}.")
    if paired and given.replicate is None:
        raise InputError("To pair replicates, give each cell's replicate.")
    if (
        paired
        and len(names) > 1
        and pd.Series(labels).groupby(given.replicate, observed=True).nunique().max() < 2
    ):
        raise InputError("No replicate's label occurs in two groups, so none can be paired.")
    lifetimes = {
        name: units.lifetime_seconds(_own(lifetime, name), _own(half_life, name)) for name in names
    }
    options["model"] = resolve_model(options.get("model", "two-state"))

    with showing.stages(progress) as announce:
        fits = {}
        for code, name in enumerate(names):

            def within(stage: str, place: str = f"Group {code + 1} of {len(names)}") -> None:
                announce(f"{place}: {stage}")

            own = given.rows(labels.codes == code)
            fits[name] = fit_experiment(own, within, lifetime=lifetimes[name], **options)
        first = next((name for name in names if fits[name].estimable), names[0])
        base = first if reference is None else str(reference)
        analyses = {name: analysis_of(one) for name, one in fits.items()}
        model, fitted = analyses[base].name, [one for one in analyses.values() if one.estimable]
        if model == "two-state" and fitted:
            model = rules.better_model(*gains(fitted), len(fitted)) or model
        changes = _changes(analyses, base, model, lifetimes, bool(paired), announce)
    return Groups(fits, base, changes, model, bool(paired), str(noun))


def _changes(
    analyses: Mapping[str, Analysis],
    reference: str,
    model: str,
    lifetimes: Mapping[str, float | None],
    paired: bool,
    announce: showing.Announce,
) -> pd.DataFrame:
    first, rows = analyses[reference], []
    names = comparing.compared(first.model)
    for label, second in analyses.items():
        if label == reference:
            continue
        announce(f"Comparing {label} with {reference}")
        labels = first.sample.replicates + second.sample.replicates
        both = paired and first.sample.replicates and second.sample.replicates
        pairs = pd.factorize(np.array(labels))[0] if both else None
        mean = levels.fold_change(first.sample.levels, second.sample.levels, pairs)
        df = len(labels) - 1 - (len(set(labels)) if paired else 1)
        longer = np.log((lifetimes[label] or 1) / (lifetimes[reference] or 1))
        null = np.array([[longer * (name != "burst_size") for name in names]])
        numbers = np.full((len(names), 4), np.nan)
        if first.estimable and second.estimable:
            rival: Any = [one.solutions[model] for one in (first, second) if model != one.name]
            numbers = comparing.in_bursts(first.fits, second.fits, names, null, pairs, rival)[0]
        for name, values in zip(["mean", *names], [mean, *numbers], strict=True):
            rows.append((label, reference, name, *values, max(df, 0)))
    columns = ["group", "reference", "parameter", *_NUMBERS, "replicate_df"]
    changes = pd.DataFrame(rows, columns=columns).astype(dict.fromkeys(_NUMBERS, float))
    families = changes["p_value"].groupby(changes["parameter"].map(rules.family))
    changes.insert(7, "p_adjusted", families.transform(rules.holm))
    return changes.assign(model=np.where(changes["parameter"] == "mean", "any", model))


def _own(duration: Any, group: str) -> Any:
    """One group's duration, from one for all or one for each."""
    if not isinstance(duration, Mapping | pd.Series):
        return duration
    by_name = {str(label): value for label, value in duration.items()}
    if by_name.get(group) is None:
        raise InputError(f"No lifetime or half-life is given for the group {group!r}.")
    return by_name[group]
