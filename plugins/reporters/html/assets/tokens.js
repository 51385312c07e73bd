// Shows an explanation: the text with its tokens coloured, and their attributions as a table.

/** A packed list's first number says how many decimal places the others have. */
function unpackNumbers([places, ...values]) {
  return values.map((value) => (value / 10 ** places).toFixed(Math.max(places, 0)).replace("-", "−"));
}

function readExplanation([, , method, list, scores, trace], tokenLists) {
  if (method === undefined) return null;
  const peak = Math.max(...scores.slice(1).map(Math.abs)) || 1;
  const strengths = scores.slice(1).map((score) => score / peak);
  const columns = [["Contribution", scores], ...Object.entries(trace)].map(([name, values]) => [name, unpackNumbers(values)]);
  return { method, tokens: tokenLists[list], strengths, columns };
}

function tokenSpan(text, { strengths, columns }, position) {
  const span = element("span", { title: columns[0][1][position] }, text);
  if (Math.abs(strengths[position]) >= 0.1) {
    span.className = strengths[position] > 0 ? "for" : "against";
    span.style.setProperty("--shade", (0.5 * Math.abs(strengths[position])).toFixed(2));
  }
  return span;
}

/** Where each token stands in the text, or null if they cannot all be found there in order. */
function locate(text, tokens) {
  const folded = text.toLowerCase();
  if (folded.length !== text.length) return null;
  const places = [];
  let from = 0;
  for (const token of tokens) {
    const piece = token.toLowerCase().replace(/^(##|[ġ▁])(?=.)/, "").trim();
    const start = folded.indexOf(piece, from);
    if (start < 0) return null;
    from = start + piece.length;
    places.push([start, from]);
  }
  return places;
}

/** The row's own text, coloured in place; failing that, the text and then the model's tokens. */
function colouredText(text, explanation) {
  const paragraph = (...parts) => element("p", { className: "text", dir: "auto" }, ...parts);
  if (!explanation?.tokens.length) return [paragraph(text)];
  const { tokens } = explanation;
  const places = locate(text, tokens);
  if (!places) {
    const spans = tokens.flatMap((token, i) => [tokenSpan(token, explanation, i), " "]);
    return [paragraph(text), paragraph(element("span", { className: "note" }, "Read as: "), ...spans)];
  }
  const parts = places.flatMap(([start, end], i) => [
    text.slice(places[i - 1]?.[1] ?? 0, start),
    tokenSpan(text.slice(start, end), explanation, i),
  ]);
  return [paragraph(...parts, text.slice(places.at(-1)[1]))];
}

function tokenTable({ tokens, columns }) {
  const line = (tag, first, rest) =>
    element("tr", {}, element(tag, { className: "l" }, first), ...rest.map((text) => element(tag, {}, text)));
  const head = element("thead", {}, line("th", "Token", columns.map(([name]) => name)));
  const rows = tokens.map((token, i) => line("td", token, columns.map(([, values]) => values[i])));
  const table = element("table", {}, head, element("tbody", {}, ...rows));
  return element("div", { className: "scroll" }, table);
}

function explanationDetails(model, explanation) {
  const details = element("details", {}, element("summary", {}, `${model}, token by token: ${explanation.method}`));
  details.addEventListener("toggle", () => details.append(tokenTable(explanation)), { once: true });
  return details;
}
