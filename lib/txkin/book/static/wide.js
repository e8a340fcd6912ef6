// What is wider than the page says so, and scrolls by touch or from the keyboard.
document.addEventListener("typeset", () => {
  function scrolling(element) {
    const box = Object.assign(document.createElement("div"), { className: "scroll" });
    element.replaceWith(box);
    box.append(element);
    return box;
  }

  // With no headings for its rows, a table's labels run on until they tell the rows apart.
  function lastLabel(table, room) {
    const rows = [...(table.tBodies[0]?.rows ?? [])];
    const heading = rows[0]?.querySelector("th:last-of-type");
    if (heading || !rows.length) return heading;
    const labels = (n) => rows.map((row) => [...row.cells].slice(0, n).map((cell) => cell.textContent).join("\t"));
    const fits = (cell) => cell && cell.offsetLeft + cell.offsetWidth <= 0.7 * room;
    let n = 1;
    while (new Set(labels(n)).size < rows.length && fits(rows[0].cells[n])) n++;
    return rows[0].cells[n - 1];
  }

  // Row labels stay in view. There may be several columns of them.
  function pinLabels(table, room) {
    const cells = [...table.querySelectorAll("th, td")];
    cells.forEach((cell) => cell.style.removeProperty("left"));
    const last = lastLabel(table, room);
    const places = cells.map((cell) => cell.offsetLeft);
    const edge = last?.offsetLeft;
    cells.forEach((cell, i) => places[i] <= edge && (cell.style.left = `${places[i]}px`));
  }

  function review(box) {
    const wide = box.scrollWidth > box.clientWidth + 1;
    box.classList.toggle("wide", wide);
    if (wide) box.tabIndex = 0;
    if (wide) box.querySelectorAll("table").forEach((table) => pinLabels(table, box.clientWidth));
  }

  for (const table of document.querySelectorAll("table")) {
    if (!table.closest(".scroll, .pst-scrollable-table-container")) scrolling(table);
  }
  for (const picture of document.querySelectorAll("img.still")) {
    if (picture.previousElementSibling?.matches(".explorable")) continue;
    const box = scrolling(picture);
    const button = Object.assign(document.createElement("button"), { className: "enlarge" });
    const show = (large) => {
      box.classList.toggle("enlarged", large);
      button.textContent = large ? "Fit the figure to the page" : "Enlarge the figure";
    };
    button.onclick = picture.onclick = () => show(!box.matches(".enlarged"));
    box.after(button);
    show(false);
  }
  // A box is reviewed on the next frame, since its cue changes its size.
  const watcher = new ResizeObserver((changes) =>
    requestAnimationFrame(() => changes.forEach(({ target }) => review(target))));
  for (const box of document.querySelectorAll("div.math, pre, .scroll, .pst-scrollable-table-container")) {
    review(box);
    watcher.observe(box);
  }
  document.documentElement.classList.add("fitted");
});
