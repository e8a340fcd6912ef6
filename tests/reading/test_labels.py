import pytest

from txkin import InputError
from txkin.reading.labels import ordered_labels


def labels(texts, cells=None):
    return ordered_labels(texts, lambda i: f"line {i + 1}", "group", cells)


def test_equal_numbers_are_one_label():
    found = labels(["05", "00", "5", "5.0", "0", "50", "0.50", ".5", "0,5", "-5", "+5"])
    assert list(found) == ["05", "00", "05", "05", "00", "50", "0.50", "0.50", "0.50", "-5", "05"]
    assert len(labels(["1", "1,000", "9007199254740993", "9007199254740992"]).categories) == 4


@pytest.mark.parametrize(
    ("usual", "stray"),
    [
        ("Myc", "MYC"),
        ("slide 2", "Slide 2"),
        ("slide 2", "slide2"),
        ("slide 2", "slide_02"),
        ("heat shock", "heat-shock"),
        ("control", "contorl"),
        ("control", "contol"),
        ("control", "controls"),
        ("wt", "wt."),
        ("wt", "wt;"),
    ],
)
def test_a_rare_spelling_is_refused_with_its_line(usual, stray):
    with pytest.raises(InputError, match=f"line 21: '{stray}', in 1 cell,.*'{usual}', in 40"):
        labels([usual] * 20 + [stray] + [usual] * 20)
    assert len(labels([usual, stray], [40, 30]).categories) == 2


@pytest.mark.parametrize(
    ("usual", "other", "cells"),
    [
        ("Aa", "aa", 15),
        ("mouse A", "mouse B", 1),
        ("slide 1", "slide 11", 1),
        ("1-11", "11-1", 1),
        ("0.5 uM", "0.05 uM", 1),
        ("doxycycline", "doxycycline-", 1),
        ("Fos", "Fosb", 1),
    ],
)
def test_a_small_group_is_no_stray_spelling(usual, other, cells):
    assert list(labels([usual] * 300 + [other] * cells).categories) == [usual, other]
