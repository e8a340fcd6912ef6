"""The result of a search for a hidden factor."""

import math
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from txkin.inference.rhythms.hidden import short, wording
from txkin.inference.rhythms.hidden.candidates import Candidate, tied
from txkin.inference.rhythms.hidden.preparation import Setup
from txkin.inference.rhythms.hidden.unknowns import MODELS, RIVAL, SIGNS
from txkin.inference.rhythms.hidden.verdict import MISFIT_LEVEL, Evidence, best, leads
from txkin.inference.rhythms.posterior import BAND, Posterior, band
from txkin.observations.account import InputSummary
from txkin.words.layout import Brief, Parts, Shown

DAY = 24.0
#: Rows of the ranking that are printed. The files and `HiddenTF.candidates` hold them all.
_SHOWN_ROWS = 25
_FORMATS = {"log_evidence": ".1f", "error": ".2f", "behind_best": ".1f", "chi2": ".0f"}


class HiddenTF(Shown):
    """Five models of a target gene, and any candidates, compared by their evidence.

    ``result["activator"]`` is that model's posterior, and likewise for ``"repressor"``,
    ``"regulator_delayed"``, ``"regulator_only"`` and ``"constant"``. A candidate's is
    ``result[gene, sign]``. ``gain`` is the better sign's lead over the best model without B,
    ``plain_gain`` its lead if the delayed regulator is left out, and ``sign_lead`` its lead over
    the other sign. ``evidence`` holds each model's log evidence as a ``value`` and an ``error``,
    ``best`` names the model with the most, and ``setup`` is the `Setup` that was sampled.
    """

    def __init__(
        self,
        setup: Setup,
        evidence: Mapping[str, Evidence],
        account: InputSummary | None = None,
        ranking: Sequence[Candidate] = (),
    ) -> None:
        #: What was read from the table, if the series came from one.
        self.input = account
        self.setup, self.evidence, self.best = setup, evidence, best(evidence)
        self._leads, self._ranking = leads(evidence), list(ranking)
        self.gain, self.sign_lead, self.plain_gain, _ = self._leads
        self._posteriors: dict[str | tuple[str, str], Posterior] = {
            name: Posterior(setup, setup.models[name], evidence[name].points) for name in MODELS
        }
        for gene, sign, model, found in ranking:
            self._posteriors[gene, sign] = Posterior(setup, model, found.points)

    def __getitem__(self, model: str | tuple[str, str]) -> Posterior:
        return self._posteriors[model]

    @property
    def log_evidence(self) -> dict[str, float]:
        """Each model's log evidence."""
        return {name: self.evidence[name].value for name in MODELS}

    @property
    def conclusion(self) -> str:
        """The verdict in a word, which is ``verdict`` in the JSON.

        It is ``"constant"``, ``"regulator_suffices"``, ``"delay_or_factor"`` or
        ``"hidden_factor"``. Only the last is a claim.
        """
        return self._leads.verdict

    @property
    def needs_hidden_tf(self) -> bool:
        """Whether the better sign leads every model without B by more than 3."""
        return self.gain.enough

    @property
    def fits(self) -> bool | None:
        """Whether the best model passes its test of fit. None without replicates."""
        p_value = self[self.best].misfit()[1]
        return None if math.isnan(p_value) else p_value >= MISFIT_LEVEL

    @property
    def capped(self) -> list[str]:
        """Which of the regulator's ``"delay"`` and ``"hill"`` end at the most that was allowed.

        Any model may then be making up for what the cap forbids, so no sign is declared.
        """
        return [] if self.conclusion == "constant" else self[RIVAL].capped()

    @property
    def sign(self) -> str:
        """The sign of a factor that is needed and fits, if it leads by more than 5.

        Otherwise, or if anything is `capped`, it is ``"undetermined"``.
        """
        declared = self.needs_hidden_tf and self.sign_lead.enough and self.fits is not False
        return self.sign_lead.model if declared and not self.capped else "undetermined"

    @property
    def converged(self) -> bool:
        """Whether every run of the five models finished, and their errors are small enough."""
        return all(found.converged for found in self.evidence.values())

    @property
    def candidates(self) -> pd.DataFrame:
        """Each candidate under each sign, best first. It is empty unless they were asked for.

        The columns are ``gene``, ``sign``, ``log_evidence``, its ``error``, the ``gain`` over the
        best model without B, and ``tied``: whether the row cannot be told from the first.
        """
        zero = self.evidence[self.gain.rival].value
        level = {(one.gene, one.sign) for one in tied(self._ranking)}
        rows = [
            (gene, sign, found.value, found.error, found.value - zero, (gene, sign) in level)
            for gene, sign, _, found in self._ranking
        ]
        return pd.DataFrame(rows, columns=["gene", "sign", "log_evidence", "error", "gain", "tied"])

    def peak_hour(self, sign: str) -> tuple[float, float, float]:
        """When B's 24 h harmonic peaks, modulo 24, with its 95% interval. NaN if it has none.

        Returns:
            The median, the low end and the high end, in hours.
        """
        if DAY not in self.setup.periods:
            return math.nan, math.nan, math.nan
        row = self[sign].harmonics().loc[DAY]
        return float(row.peak_hour), float(row.peak_hour_low), float(row.peak_hour_high)

    def summary(self) -> pd.DataFrame:
        """One row per model. ``chi2`` and ``p_value`` judge the fit, and need replicates.

        Returns:
            A table with ``log_evidence``, ``error``, ``behind_best``, ``chi2`` and ``p_value``.
        """
        top = self.evidence[self.best].value
        rows = [
            (found.value, found.error, top - found.value, *self[name].misfit())
            for name, found in self.evidence.items()
        ]
        columns = ["log_evidence", "error", "behind_best", "chi2", "p_value"]
        return pd.DataFrame(rows, pd.Index(list(self.evidence), name="model"), columns)

    def ranking(self) -> pd.DataFrame:
        """The candidates and the five models together, best first.

        Returns:
            A table with ``log_evidence``, ``error`` and ``behind_best``.
        """
        names = [f"free-form {name}" if name in SIGNS else name for name in self.evidence]
        names += [f"{one.gene} as {one.sign}" for one in self._ranking]
        found = [*self.evidence.values(), *(one.evidence for one in self._ranking)]
        rows = [(one.value, one.error) for one in found]
        table = pd.DataFrame(rows, pd.Index(names, name="model"), ["log_evidence", "error"])
        table["behind_best"] = table.log_evidence.max() - table.log_evidence
        return table.sort_values("behind_best", kind="stable")

    def verdict(self) -> list[str]:
        """The conclusions, in sentences of plain text.

        Returns:
            A list of sentences. A failed test of fit comes first, and then the main finding.
        """
        setup, fits = self.setup, self.fits
        sentences = [wording.misfit(setup, *self[self.best].misfit())] if fits is False else []
        sentences += [wording.NOT_CONVERGED] * (not self.converged)
        sentences += wording.finding(setup, self._leads, fits)
        sentences += self._caps()
        if self.needs_hidden_tf:
            sentences.append(wording.sign(self.sign_lead, self.sign, fits, bool(self.capped)))
            if DAY in setup.periods:
                sentences += [wording.peak(sign, *self.peak_hour(sign)) for sign in SIGNS]
        return sentences

    def regulation(self) -> list[str]:
        """What the regulator itself does, in the model that the verdict rests on.

        Returns:
            A list of sentences, which is empty if the verdict is a constant level.
        """
        if (model := self.adopted) == "constant":
            return []
        if self.capped and not self.setup.regulator_sign:
            return [wording.unknown_effect(self.setup)]
        effect, parameters = self[model].regulator_effect(), self[model].parameters()
        return wording.regulator_effect(self.setup, model, effect, parameters)

    def naming(self) -> list[str]:
        """Which candidates could be the factor, and which cannot be told apart.

        Returns:
            A list of sentences, which is empty if there are no candidates.
        """
        if not self._ranking:
            return []
        return wording.candidates(self.setup, self._ranking, self.evidence, self.gain)

    def cautions(self) -> list[str]:
        """What limits the verdict, in sentences of plain text.

        Returns:
            A list of sentences, which may be empty.
        """
        found = wording.cautions(
            self.setup, self._leads, self.sign in SIGNS, bool(self.capped), self.summary().p_value
        )
        return self.verdict()[:1] * (self.fits is False) + found

    def to_dict(self) -> dict[str, Any]:
        """What ``txkin hidden-tf --json`` prints.

        Returns:
            Plain data: the evidences, the verdict, the notes, the candidates, and B's harmonic
            part under each sign.
        """
        effect = band(self[self.adopted].regulator_effect()[:, np.newaxis], [0]).iloc[0]
        result: dict[str, Any] = {
            "regulator": self.setup.regulator.gene,
            "target": self.setup.target.gene,
            "verdict": self.conclusion,
            "fits": self.fits,
            "log_evidence": self.log_evidence,
            "log_evidence_error": {name: found.error for name, found in self.evidence.items()},
            "gain": self.gain.value,
            "needs_hidden_tf": self.needs_hidden_tf,
            "converged": self.converged,
            "sign": self.sign,
            "capped": self.capped,
            "regulator_effect": {"model": self.adopted, **effect.to_dict()},
            "candidates": self.candidates.to_dict("records"),
            "periods": list(self.setup.periods),
            "notes": [*self.setup.notes, *self._caps(), *self.cautions(), *self.naming()],
        }
        if self.input is not None:
            result["input"] = self.input.to_dict()
        for sign in SIGNS:
            hours = [None if math.isnan(hour) else hour for hour in self.peak_hour(sign)]
            peak = dict(zip(("peak_hour", "peak_hour_low", "peak_hour_high"), hours, strict=True))
            curve = self[sign].hidden().reset_index().to_dict("list")
            result[sign] = peak | {"band": BAND} | curve
        return result

    def brief(self) -> Brief:
        """Returns the short answer, piece by piece."""
        return short.brief(self)

    def parts(self) -> Parts:
        """Returns the paragraphs and tables of the details."""
        parts: Parts = [" ".join(self.verdict()), _formatted(self.summary())]
        parts += filter(None, [" ".join(self.regulation()), " ".join(self.naming())])
        if self._ranking:
            table = self.ranking()
            is_model = ~table.index.str.contains(" as ")
            parts.append(_formatted(table[is_model | (np.arange(len(table)) < _SHOWN_ROWS)]))
        return [*parts, *self.setup.notes, *self.cautions()[self.fits is False :]]

    def _caps(self) -> list[str]:
        return [wording.caps(self.setup, self.capped, self.needs_hidden_tf)] if self.capped else []

    @property
    def adopted(self) -> str:
        """The model that the verdict rests on: one with B only if B is claimed."""
        if self.conclusion == "constant":
            return "constant"
        return self.gain.model if self.needs_hidden_tf else self.gain.rival


def _formatted(table: pd.DataFrame) -> pd.DataFrame:
    shown = {
        name.replace("_", " "): [format(value, _FORMATS.get(name, ".2g")) for value in column]
        for name, column in table.dropna(axis=1, how="all").items()
    }
    return pd.DataFrame(shown, table.index.rename(None))
