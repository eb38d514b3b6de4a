const words = new Intl.Collator(undefined, { numeric: true });

function sortBy(header) {
  const table = header.closest("table");
  const numeric = header.classList.contains("n");
  const before = header.getAttribute("aria-sort");
  const descending = before ? before === "ascending" : numeric;
  table.querySelectorAll("[aria-sort]").forEach((cell) => cell.removeAttribute("aria-sort"));
  header.setAttribute("aria-sort", descending ? "descending" : "ascending");

  const text = (row) => row.cells[header.cellIndex].textContent;
  const number = (row) => parseFloat(text(row).replaceAll(",", ""));
  const order = (a, b) => (numeric ? number(a) - number(b) : words.compare(text(a), text(b)));
  const emptyLast = (a, b) => !text(a) - !text(b);
  const rows = [...table.tBodies[0].rows];
  table.tBodies[0].append(...rows.sort((a, b) => emptyLast(a, b) || (descending ? order(b, a) : order(a, b))));
}

document.addEventListener("click", (event) => {
  const header = event.target.closest(".sortable th");
  if (header) sortBy(header);
});
