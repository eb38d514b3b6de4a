// A confusion matrix is drawn when its row is first opened, since a hundred classes make 10,000 cells.
const SHADES = 5;

function drawMatrix(details, data) {
  const place = details.querySelector(".confusion:empty");
  if (!place || !details.open) return;
  const head = data.classes.map((name) => element("th", { scope: "col" }, element("span", {}, name)));
  const body = data.matrices[details.id].map((line, i) => {
    const total = line.reduce((sum, count) => sum + count);
    const cell = (count) => (count ? element("td", { class: `s${Math.ceil((SHADES * count) / total - 1e-9)}` }, count) : element("td", {}));
    return element("tr", {}, element("th", { scope: "row" }, data.classes[i]), ...line.map(cell));
  });
  place.append(element("table", { class: "matrix" }, element("thead", {}, element("tr", {}, element("td", {}), ...head)), element("tbody", {}, ...body)));
}
