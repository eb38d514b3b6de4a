// Unpack each table's data, and connect the controls and the links.
async function unpack(text) {
  const bytes = Uint8Array.from(atob(text), (letter) => letter.charCodeAt(0));
  return new Response(new Blob([bytes]).stream().pipeThrough(new DecompressionStream("gzip"))).json();
}

async function start(section) {
  const data = await unpack(section.querySelector(".data").textContent);
  const form = section.querySelector(".compare");
  [form.one, form.other].forEach((select, place) => {
    select.append(...data.rows.map((row) => new Option(row.name, row.id)));
    select.selectedIndex = place;
  });
  form.addEventListener("change", () => compareRows(section, data));
  compareRows(section, data);
  for (const details of section.querySelectorAll("details")) {
    details.addEventListener("toggle", () => drawMatrix(details, data));
    drawMatrix(details, data);
  }
}

// A link names a part of the page, a row, or two rows to compare.
function followLink() {
  const [one, other] = location.hash.slice(1).split("/");
  const target = document.getElementById(one);
  const form = [...document.querySelectorAll(".compare")].find((f) => [...f.one.options].some((option) => option.value === one));
  if (other && form) {
    [form.one.value, form.other.value] = [one, other];
    if (form.other.value) form.dispatchEvent(new Event("change"));
    return form.previousElementSibling.scrollIntoView();
  }
  if (target?.matches("details")) target.open = true;
  target?.scrollIntoView();
}

document.addEventListener("click", (event) => {
  const header = event.target.closest(".sortable thead th");
  if (header) sortBy(header);
});
document.addEventListener("input", (event) => event.target.form?.matches(".filter") && filterRanking(event.target.form));
document.addEventListener("submit", (event) => event.preventDefault());
window.addEventListener("hashchange", followLink);
const ready = Promise.all([...document.querySelectorAll("section:has(.data)")].map(start)).then(followLink);
