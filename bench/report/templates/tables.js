// Sorting, filtering and building tables. Text only ever enters the page as text nodes.
const words = new Intl.Collator(undefined, { numeric: true });

function sortBy(header) {
  const table = header.closest("table");
  const numeric = header.classList.contains("n");
  const before = header.getAttribute("aria-sort");
  const descending = before ? before === "ascending" : numeric && header.textContent !== "Rank";
  table.querySelectorAll("[aria-sort]").forEach((cell) => cell.removeAttribute("aria-sort"));
  header.setAttribute("aria-sort", descending ? "descending" : "ascending");

  const text = (row) => row.cells[header.cellIndex].textContent.trim();
  const number = (row) => parseFloat(text(row).replaceAll(",", ""));
  const order = (a, b) => (numeric ? number(a) - number(b) : words.compare(text(a), text(b)));
  const emptyLast = (a, b) => !text(a) - !text(b);
  const rows = [...table.tBodies[0].rows];
  table.tBodies[0].append(...rows.sort((a, b) => emptyLast(a, b) || (descending ? order(b, a) : order(a, b))));
}

function filterRanking(form) {
  const rows = [...form.closest("section").querySelector(".ranking").tBodies[0].rows];
  const wanted = form.words.value.toLowerCase().split(/\s+/);
  const hidden = [...form.querySelectorAll(":checked")].map((box) => box.name);
  for (const row of rows) {
    const text = row.textContent.toLowerCase();
    row.hidden = !wanted.every((word) => text.includes(word)) || hidden.some((kind) => row.classList.contains(kind));
  }
  const shown = rows.filter((row) => !row.hidden).length;
  form.querySelector("output").value = shown < rows.length ? `${shown} of ${rows.length} rows` : "";
}

function element(tag, attributes, ...children) {
  const made = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) made.setAttribute(name, value);
  made.append(...children);
  return made;
}

// The first `textual` columns hold text, and the others numbers.
function tableBlock(title, header, rows, textual, note) {
  const kind = (column) => (column < textual ? {} : { class: "n" });
  const head = header.map((name, i) => element("th", { scope: "col", ...kind(i) }, element("button", { type: "button" }, name)));
  const body = rows.map((row) => element("tr", {}, ...row.map((cell, i) => element("td", kind(i), cell))));
  const table = element("table", { class: "sortable" }, element("thead", {}, element("tr", {}, ...head)), element("tbody", {}, ...body));
  const region = element("div", { class: "scroll", tabindex: 0, role: "region", "aria-label": title }, table);
  return element("div", { class: "block" }, element("h4", {}, title), rows.length ? region : "", element("p", { class: "note" }, note));
}
