"""The files that ``txkin fit --out`` and ``txkin response --out`` write."""

import io
import re
import warnings
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

import matplotlib.pyplot as plt
import pandas as pd
from matplotlib.figure import Figure

from txkin import writing
from txkin.cli import fit_report
from txkin.cli.fit_report import Picture
from txkin.inference.bursts.groups import Groups
from txkin.inference.bursts.panel import Panel
from txkin.inference.bursts.response.result import Response
from txkin.inference.bursts.result import Fit
from txkin.plots import style
from txkin.plots.bursts import counts, estimates
from txkin.plots.bursts import response as over_time
from txkin.plots.posterior import corner_plot
from txkin.progress import Announce

if TYPE_CHECKING:
    from txkin.inference.bursts.posterior import Posterior

_RESULT = re.compile(
    r"(fit|profiles|ranges|posterior|groups|genes|histograms|changes"
    r"|distributions|moments|mechanisms|times)\.(png|pdf|svg|nc|csv)|group-\d+-.*"
)
# More histograms than this would fill a page of the report.
_MOST_HISTOGRAMS = 8
# Text stays text, so that it can be edited in a drawing program.
_EDITABLE = {"pdf.fonttype": 42, "svg.fonttype": "none"}
_MARKS = "Bars are 95% intervals, and an arrow marks an end that the data leave open."
_SLIDES = "Each replicate has its own marker, and bars are two standard errors."
_CIRCLES = "Circles are the means of replicates, or of whole samples where there are none."


@dataclass(frozen=True)
class Files:
    """Fills a folder. Each figure is saved as PNG, and in `figure_format` too."""

    folder: Path
    figure_format: str
    announce: Announce
    #: Whether each group gets a folder of its own figures.
    each_group: bool

    def write(self, result: Fit | Groups | Panel | Response, title: str, account: str) -> None:
        """Write the tables, the figures, each posterior and the report."""
        plt.switch_backend("agg")
        style.use()
        if isinstance(result, Fit):
            writing.write_csv(result.tidy(), self.folder / "summary.csv")
            pictures = self._fit(result, self.folder)
        elif isinstance(result, Response):
            pictures = self._response(result)
        else:
            pictures = self._groups(result) if isinstance(result, Groups) else self._panel(result)
        report = fit_report.page(title, result.brief(), pictures, account)
        writing.write_text(report, self.folder / "report.html")

    def _response(self, response: Response) -> list[Picture]:
        writing.write_csv(response.tidy(), self.folder / "summary.csv")
        mechanisms = response.mechanisms(simpler=True).rename_axis("mechanism")
        writing.write_csv(mechanisms, self.folder / "mechanisms.csv", index=True)
        writing.write_csv(response.times(), self.folder / "times.csv", index=True)
        self.announce("Drawing the course")
        moments = self._save(over_time.moments_figure(response), self.folder / "moments")
        each = self._save(over_time.distributions_figure(response), self.folder / "distributions")
        if response.posterior is not None:
            self._chains(response.posterior, self.folder)
        return [
            Picture(moments, f"The mean and the Fano factor, under the best fit. {_SLIDES}"),
            Picture(
                each, "The counts at each time, under the best fit, with the test of that fit."
            ),
        ]

    def _panel(self, panel: Panel) -> list[Picture]:
        writing.write_csv(panel.tidy(), self.folder / "summary.csv")
        self.announce("Drawing the genes")
        png = self._save(estimates.panel_figure(panel.per()), self.folder / "genes")
        if len(panel.changes):
            return [Picture(png, f"Each gene's fold changes. {_MARKS}")]
        return [Picture(png, f"Each gene's estimates. {_CIRCLES} {_MARKS}")]

    def _groups(self, groups: Groups) -> list[Picture]:
        stacked = pd.concat({k: fit.tidy() for k, fit in groups.fits.items()}, names=["group"])
        writing.write_csv(stacked.droplevel(1), self.folder / "summary.csv", index=True)
        writing.write_csv(groups.changes, self.folder / "changes.csv")
        if groups.findings().together:
            mechanisms = groups.mechanisms(simpler=True).rename_axis("mechanism")
            writing.write_csv(mechanisms, self.folder / "mechanisms.csv", index=True)
        self.announce("Drawing the groups")
        png = self._save(estimates.groups_figure(groups.per()), self.folder / "groups")
        caption = (
            f"Each group under the {groups.fits[groups.reference].model.name} model (top), and its "
            f"fold changes, across any models that were weighed (bottom). {_CIRCLES} {_MARKS}"
        )
        pictures = [Picture(png, caption)] * (len(groups.fits) <= fit_report.MOST_ROWS)
        filled = {name: fit for name, fit in groups.fits.items() if fit.n_cells}
        if 0 < len(filled) <= _MOST_HISTOGRAMS:
            png = self._save(counts.histograms_figure(filled), self.folder / "histograms")
            pictures.append(Picture(png, "Each group's counts, and the models fitted to them."))
        for number, (name, fit) in enumerate(groups.fits.items(), start=1):
            # The number keeps apart labels that differ only in what a file name cannot hold.
            own = self.folder / f"group-{number}-{re.sub(r'[^A-Za-z0-9-]+', '_', name)[:40]}"
            if self.each_group or fit.posterior is not None:
                own.mkdir()
            if self.each_group:
                self._fit(fit, own, name)
            elif fit.posterior is not None:
                self._chains(fit.posterior, own)
        return pictures

    def _fit(self, fit: Fit, folder: Path, title: str = "") -> list[Picture]:
        self.announce(f"Drawing {title or 'the fit'}")
        pictures, shown = [], fit.per()
        if fit.n_cells:
            classes = fit.copy_numbers if len(fit.copy_numbers) > 1 else ()
            png = self._save(counts.fit_figure(fit, classes=classes, title=title), folder / "fit")
            pictures.append(Picture(png, "The counts, and the models fitted to them."))
        if fit.estimable:
            self._save(estimates.profiles_figure(shown, title=title), folder / "profiles")
        if fit.bursting_shown is not None and fit.model.derived:
            png = self._save(estimates.ranges_figure(shown), folder / "ranges")
            pictures.append(Picture(png, f"What holds across models, and under one. {_MARKS}"))
        if fit.posterior is not None and shown.posterior is not None:
            draws = shown.posterior.draws.iloc[:, : len(fit.model.parameters) + 1]
            labels = [estimates.label(k, shown.unit, fit.model).replace(" (", "\n(") for k in draws]
            log = [fit.model.quantities[k].kind not in ("share", "exponent") for k in draws]
            self._save(corner_plot(draws, labels, log=log), folder / "posterior")
            self._chains(fit.posterior, folder)
        return pictures

    def _chains(self, posterior: "Posterior", folder: Path) -> None:
        # HDF5 crashes the interpreter if a write fails, so it is never given the disk.
        chains = io.BytesIO()
        posterior.to_arviz().to_netcdf(chains, engine="h5netcdf")
        writing.write_bytes(chains.getvalue(), folder / "posterior.nc")

    def _save(self, figure: Figure, stem: Path) -> bytes:
        """Returns the PNG."""
        with warnings.catch_warnings(), plt.rc_context(_EDITABLE):  # type: ignore[arg-type]
            # A label in another script is drawn as boxes, which is no reason to alarm anyone.
            warnings.filterwarnings("ignore", "Glyph .* missing")
            for ending in dict.fromkeys(["png", self.figure_format]):
                writing.write_figure(figure, stem.with_suffix(f".{ending}"), dpi=150)
                figure.set_layout_engine("none")  # It is laid out now, which is the slow part.
        plt.close(figure)
        return stem.with_suffix(".png").read_bytes()


def leftovers(folder: Path, written: list[str]) -> list[str]:
    """Returns the results in the folder that this run did not replace."""
    names = {entry.name for entry in folder.iterdir()} - set(written)
    return sorted(filter(_RESULT.fullmatch, names))
