"""Every setting of every slider figure, as a phone's browser lays it out."""

import numpy as np
import pytest

from txkin import page
from txkin.book import standalone
from txkin.book.chapter import paths
from txkin.page import figures, marks

pytestmark = pytest.mark.built

#: Steps one figure through all its settings. Gives each kind of fault, with where it first shows.
SWEEP = """(figure) => {
  const inputs = [...figure.querySelectorAll("input")];
  const faults = {};
  function box(element) {
    const words = document.createRange();
    words.selectNodeContents(element);
    return words.getBoundingClientRect();
  }
  const overlap = (a, b) =>
    Math.min(a.right, b.right) > Math.max(a.left, b.left) &&
    Math.min(a.bottom, b.bottom) > Math.max(a.top, b.top) + 0.25 * a.height;

  function* faultsOf(panel) {
    const shapes = panel.querySelector("[data-slot=shapes]");
    const side = shapes.viewBox.baseVal.width, slack = side / 200;
    for (const path of shapes.querySelectorAll("path")) {
      const {x, y, width, height} = path.getBBox();
      if (x < -slack || x + width > side + slack) yield "a shape leaves by the side";
      if (y < -slack || y + height > side + slack) yield "a shape leaves by the top or bottom";
    }
    const edge = panel.getBoundingClientRect();
    for (const axis of ["xticks", "yticks"]) {
      const ticks = [...panel.querySelectorAll(`[data-slot=${axis}] > span`)].map(box);
      if (ticks.length < 2) yield `${axis} are too few to give a scale`;
      if (ticks.some((t) => t.left < edge.left || t.right > edge.right)) yield `${axis} are cut`;
      if (ticks.some((t, i) => i && overlap(t, ticks[i - 1]))) yield `${axis} overlap`;
    }
  }

  function sweep(depth) {
    if (depth < inputs.length) {
      for (let i = 0; i <= inputs[depth].max; i++) {
        inputs[depth].value = i;
        sweep(depth + 1);
      }
      return;
    }
    figure.dispatchEvent(new Event("input"));
    const setting = inputs.map((input) => `${input.ariaLabel} ${input.ariaValueText}`).join(", ");
    figure.querySelectorAll(".panel").forEach((panel, i) => {
      for (const fault of faultsOf(panel)) faults[`panel ${i + 1}: ${fault}`] ??= setting;
    });
  }
  sweep(0);
  for (const input of inputs) {
    const { width } = input.getBoundingClientRect();
    if (width < 200 || width < 10 * input.max)
      faults[`${input.ariaLabel}: no room for a thumb`] = `${width} px`;
  }
  return faults;
}"""


def faults(browser, url):
    with browser.new_context(viewport={"width": 360, "height": 800}) as context:
        tab = context.new_page()
        tab.goto(url)
        tab.wait_for_selector("html.fitted", state="attached", timeout=60_000)
        tab.wait_for_function("!document.querySelector('.explorable[hidden]')", timeout=60_000)
        return [
            f"{fault}, at {setting}"
            for figure in tab.locator(".explorable").all()
            for fault, setting in figure.evaluate(SWEEP).items()
        ]


@pytest.mark.parametrize("path", paths(), ids=lambda path: path.stem)
def test_sliders_keep_everything_in_view(browser, site_url, path):
    assert faults(browser, f"{site_url}chapters/{path.stem}.html") == []


@pytest.mark.parametrize(
    ("spoil", "fault"),
    [
        (lambda ax: ax.plot([0, 1], [0, 1.1]), "a shape leaves by the top or bottom"),
        (lambda ax: ax.plot([-0.1], [0.5], "o"), "a shape leaves by the side"),
        (lambda ax: ax.set_xlim(0, 2), "xticks are cut"),
        (lambda ax: ax.set_ylim(0, 30), "yticks overlap"),
    ],
)
def test_a_fault_at_one_setting_is_found(browser, tmp_path, monkeypatch, spoil, fault):
    def draw(ax, a, b):
        ax.plot([0, 1], [0, a / 10])
        ax.set_xticks([0, 1, 2], ["0", "1", "a very long tick"])
        ax.set(yticks=[0, 1], xlim=(0, 1), ylim=(0, 1))
        if (a, b) == (7, 2):
            spoil(ax)

    file = tmp_path / "page.html"

    def write(fig, caption, alt, forms, *_, **__):
        file.write_text(standalone.page("Sliders", forms[marks.EXPLORABLE]), encoding="utf-8")

    monkeypatch.setattr(figures, "show", write)
    sliders = {"a": page.Slider("a", np.arange(10)), "b": page.Slider("b", np.arange(5))}
    page.explore(draw, sliders=sliders, caption="Caption.", alt="Alt.")
    assert faults(browser, file.as_uri()) == [f"panel 1: {fault}, at a 7, b 2"]
