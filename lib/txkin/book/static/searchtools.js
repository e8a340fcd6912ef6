// In place of Sphinx's script of this name: it finds passages, where that finds whole pages.
document.addEventListener("DOMContentLoaded", () => {
  const MOST = 60;
  const given = new URLSearchParams(location.search);
  // A phone turns two hyphens into a dash.
  const query = (given.get("q") ?? "").trim().replace(/(?<!\S)[–—](?=\p{L})/gu, "--");
  const options = query.toLowerCase().match(/(?<![\w-])--\w[\w-]*/g) ?? [];
  const plain = (text) => text.normalize("NFD").toLowerCase().replace(/\br\u0302/g, "r-hat").replace(/\p{M}/gu, "");
  const split = (text) => text.match(/[\p{L}\p{N}\p{M}]+/gu) ?? [];
  // American spellings match British ones, and "koff" or "burstsize" match k_off or burst size.
  const BRITISH = [
    [/(?<=..[iy])z(?=[aei]|$)/i, "[sz]"], [/(?<=[a-z]{3})or(?=s|ed|ing|$)/i, "ou?r"],
    [/(?<=..e)l(?=ed|ing)/i, "ll?"], [/(?<=cent|met|lit)er/i, "(?:er|re)"], [/(?<=^gr)a(?=y)/i, "[ae]"],
  ];
  function spelt(word) {
    const british = BRITISH.reduce((text, [from, to]) => text.replace(from, to), word);
    const letters = british.match(/\[.+?\]|\(.+?\)|.\??/gu);
    return letters.join(word.length > 5 ? "[-_– ]?" : "[-_–]?");
  }
  // A word matches those that it begins, in the singular too. One or two letters match only themselves.
  const stem = (word) => (word.length > 2 ? spelt(word.replace(/(?<=...)s$/i, "")) : `${word}(?!\\p{L})`);
  const starting = (pattern) => `(?<![\\p{L}\\p{N}])(?:${pattern})`;
  const words = split(plain(query)).map(stem);

  function highlight(passage) {
    const any = new RegExp(`(${starting([...words, ...split(query).map(stem)].join("|"))}\\p{L}*)`, "iu");
    const walker = document.createTreeWalker(passage, NodeFilter.SHOW_TEXT), texts = [];
    while (walker.nextNode()) texts.push(walker.currentNode);
    for (const text of texts.filter((text) => !text.parentElement.closest(".math"))) {
      const marked = (part) => Object.assign(document.createElement("mark"), { textContent: part });
      text.replaceWith(...text.data.split(any).map((part, i) => (i % 2 ? marked(part) : part)));
    }
  }

  // Definitions come first, and among them the one whose name has least to spare.
  function find(passages) {
    const each = words.map((word) => new RegExp(starting(word), "u"));
    const phrase = new RegExp(starting(words.join("\\p{L}*[^\\p{L}\\p{N}]+")), "u");
    const score = ({ text, names, weight }) => {
      const named = names.map(plain).filter((name) => phrase.test(name));
      const fit = Math.max(0, ...named.map((name) => 1 + words.length / split(name).length));
      return weight * (fit + 0.2 * phrase.test(plain(text)) + 0.01);
    };
    // An option's own row outranks all else, and the page on commands outranks the others.
    const defines = (passage) => options.some((option) => passage.options.some((own) => own.startsWith(option)));
    const exactly = (passage) => options.some((option) => passage.options.includes(option));
    const rank = (passage) =>
      defines(passage) ? 100 + 2 * exactly(passage) + (passage.page === "docs/commands.html") : score(passage);
    const matches = ({ text }) =>
      options.every((option) => text.includes(option)) && each.every((word) => word.test(plain(text)));
    const found = passages.filter((passage) => defines(passage) || matches(passage));
    return found.map((passage) => ({ ...passage, score: rank(passage) })).sort((a, b) => b.score - a.score);
  }

  async function list(results) {
    const found = find(window.PASSAGES);
    const count = found.length === 1 ? "One passage has" : `${found.length || "No"} passages have`;
    const rest = found.length > MOST ? ` Here are the first ${MOST}.` : "";
    results.innerHTML = `<p role="status">${count} these words.${rest}</p><ol></ol>`;
    for (const { page, id, place, markup } of found.slice(0, MOST)) {
      const item = results.lastChild.appendChild(document.createElement("li"));
      item.innerHTML = `<a>${place}</a><p>${markup}</p>`;
      item.firstChild.href = `${page}?${new URLSearchParams({ q: query })}#${id}`;
      highlight(item.lastChild);
    }
    await window.MathJax?.startup?.promise;
    window.MathJax?.typeset?.([results]);
  }

  if (!words.length) return;
  const results = document.getElementById("search-results");
  if (results) {
    document.querySelectorAll("input[name=q]").forEach((input) => (input.value = query));
    // Unlike fetch, a script loads when the site is opened from a disk.
    const index = Object.assign(document.createElement("script"), { src: "passages.js" });
    index.onload = () => list(results);
    document.head.append(index);
  } else {
    const passage = document.getElementById(decodeURIComponent(location.hash.slice(1)));
    if (passage) highlight(passage);
    if (passage?.matches("dt")) highlight(passage.nextElementSibling);
  }
});
