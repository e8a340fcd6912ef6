"""Marks that a reader must be able to tell apart, in either theme."""

import io
from pathlib import Path

import matplotlib.pyplot as plt
import numpy as np
import pytest
from matplotlib.colors import to_rgb
from PIL import Image

from txkin.book import build, report
from txkin.book.chapter import Chapter, paths
from txkin.plots import style
from txkin.plots.labels import label_dots

#: The dark theme leaves each pair with one hue, and little difference in lightness.
TWINS = {"orange": (style.ORANGE, style.VERMILION), "blue": (style.SKY, style.BLUE)}


def twins(picture):
    """The hues of which a PNG has both shades."""
    numbers, colours = zip(*Image.open(picture).convert("RGB").getcolors(2**24), strict=True)

    def has(colour):
        near = np.abs(colours - 255 * np.array(to_rgb(colour))).max(axis=1) < 12
        return near @ numbers > 40

    return [hue for hue, pair in TWINS.items() if all(map(has, pair))]


@pytest.mark.built
@pytest.mark.parametrize("path", paths(), ids=lambda path: path.stem)
def test_no_figure_has_two_colours_that_merge_in_the_dark(path):
    (notebook,) = build.executed([Chapter(path)], Path(__file__).parents[2])
    found = {n: twins(io.BytesIO(png)) for n, png in enumerate(report.pictures(notebook), start=1)}
    assert {n: hues for n, hues in found.items() if hues} == {}


@pytest.mark.parametrize(("colours", "hues"), [(style.DISTINCT, []), (style.PALETTE, list(TWINS))])
def test_colours_that_merge_are_noticed(colours, hues):
    fig, ax = plt.subplots()
    for height, colour in enumerate(colours):
        ax.plot([height, height + 1], color=colour)
    fig.savefig(picture := io.BytesIO(), dpi=180)
    plt.close(fig)
    assert twins(picture) == hues


def test_a_name_hides_neither_dots_nor_lines_where_there_is_room():
    fig, ax = plt.subplots()
    cloud = np.random.default_rng(0).uniform([0.2, 0.5], [0.8, 0.8], (400, 2))
    ax.plot(*cloud.T, **style.DATA)
    ax.plot([0.56, 0.56], [0, 0.5])
    ax.set(xlim=(0, 1), ylim=(0, 1))
    label_dots(ax, [("ENSG00000005483", 0.5, 0.5)])
    box = ax.texts[0].get_window_extent().transformed(ax.transData.inverted())
    plt.close(fig)
    assert box.count_contains(cloud) == 0
    assert not box.containsx(0.56)
