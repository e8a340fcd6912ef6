"""Numbers, sentences and tables, for the terminal, reports and chapters alike."""

from txkin.rules import LEVEL
from txkin.words.numbers import estimate, interval, listed, number, p_value

__all__ = ["LEVEL", "estimate", "interval", "listed", "number", "p_value"]
