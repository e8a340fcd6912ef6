"""What `Fit`, `Groups`, `Panel` and `Response` share."""

from types import ModuleType
from typing import Any, Self

import pandas as pd

from txkin.words.layout import Brief, Parts, Shown


class Result(Shown):
    """A result whose every sentence and table is made from its `findings`."""

    # The module that writes its `sentences`, `table`, `brief` and `parts`.
    _writer: ModuleType

    def findings(self) -> Any:
        """Returns what was found, as plain data."""
        raise NotImplementedError

    def sentences(self) -> dict[str, str]:
        """Returns the findings in plain words, by topic, in the order in which they are read."""
        return self._writer.sentences(self.findings())

    def table(self) -> pd.DataFrame:
        """Returns the estimates as text, with no number where the data do not fix one."""
        return self._writer.table(self.findings())

    def methods(self) -> str:
        """Returns a paragraph for the methods section of a paper."""
        return self.brief().methods

    def brief(self) -> Brief:
        """Returns what a short report says, with rates in a unit that suits them."""
        return self._writer.brief(self._in_suitable_unit().findings())

    def parts(self) -> Parts:
        """Returns what is printed: paragraphs and tables, with rates in a unit that suits them."""
        return self._writer.parts(self._in_suitable_unit().findings())

    def _in_suitable_unit(self) -> Self:
        return self.per() if hasattr(self, "per") else self
