// The paired comparison of two rows. Its margins were worked out with the table's other statistics.
const MOST_LISTED = 200;
const percent = (share) => (100 * share).toFixed(1);
const points = (share) => (percent(share) > 0 ? "+" : "") + percent(share).replace("-0.0", "0.0");
const listed = (count) => (count > MOST_LISTED ? ` The first ${MOST_LISTED} of ${count} are shown.` : "");

function pairedVerdict(data, one, other) {
  const [first, second] = [Math.min(one, other), Math.max(one, other)];
  const margin = data.margins[first * data.rows.length - (first * (first + 1)) / 2 + second - first - 1];
  const [a, b] = [data.rows[one], data.rows[other]];
  const gain = a.score - b.score;
  const answer = Math.abs(gain) <= margin ? "cannot be told from" : gain > 0 ? "is better than" : "is worse than";
  const interval = `${points(Math.max(-1, gain - margin))} to ${points(Math.min(1, gain + margin))}`;
  return `${a.name} ${answer} ${b.name}: ${points(gain)} points of ${data.measure} (95% interval ${interval}).`;
}

function byKind(kind, keys, scores) {
  const sums = new Map();
  keys.forEach((key, i) => {
    const [count, one, other] = sums.get(key) ?? [0, 0, 0];
    sums.set(key, [count + 1, one + scores[0][i], other + scores[1][i]]);
  });
  const widest = [...sums].sort(([, a], [, b]) => Math.abs(b[1] - b[2]) - Math.abs(a[1] - a[2]));
  const rows = widest.slice(0, MOST_LISTED).map(([key, [n, a, b]]) => [key, n, percent(a / n), percent(b / n), points((a - b) / n)]);
  const note = `Percent right, with those that weigh most on the difference first.${listed(sums.size)}`;
  return tableBlock(`By ${kind.toLowerCase()}`, [kind, "Samples", "This", "Other", "Gain"], rows, 1, note);
}

function onlyRight(name, samples, right, wrong) {
  const found = samples.ids.map((_, i) => i).filter((i) => right[i] > 0.5 && wrong[i] <= 0.5);
  const rows = found.slice(0, MOST_LISTED).map((i) => [samples.ids[i], samples.labels[i]]);
  const note = `With several seeds or repeats, right means in most of them.${listed(found.length)}`;
  return tableBlock(`Only ${name} gets these right (${found.length})`, ["Sample", "Label"], rows, 2, note);
}

function compareRows(section, data) {
  const form = section.querySelector(".compare");
  const chosen = [form.one.selectedIndex, form.other.selectedIndex];
  const place = section.querySelector(".comparison");
  if (chosen[0] === chosen[1]) return place.replaceChildren("Choose two different rows.");
  const link = element("a", { class: "screen", href: `#${chosen.map((i) => data.rows[i].id).join("/")}` }, "Link to this comparison");
  place.replaceChildren(
    element("p", { class: "paired", role: "status" }, pairedVerdict(data, ...chosen)),
    element("p", { class: "note" }, "Both were tested on the same samples. Unlike the ranks, this interval does not allow for picking the pair out of many. ", link),
  );
  const samples = data.samples;
  if (!samples) return;
  const scores = chosen.map((i) => Array.from(samples.scores[i], (letter) => (letter.charCodeAt(0) - 65) / samples.levels));
  const blocks = [
    byKind("Class", samples.labels, scores),
    samples.groups ? byKind("Group", samples.groups, scores) : "",
    onlyRight(data.rows[chosen[0]].name, samples, scores[0], scores[1]),
    onlyRight(data.rows[chosen[1]].name, samples, scores[1], scores[0]),
  ];
  place.append(element("div", { class: "columns" }, ...blocks));
}
