// Shows an explanation: the text with its tokens coloured, and their figures as a table.

/** The first number says how many decimal places the others have. */
function unscale([places, ...values]) {
  return values.map((value) => value / 10 ** places);
}

function readExplanation([, , method, list, scores, trace], tokenLists) {
  if (method === undefined) return null;
  const columns = Object.entries(trace).map(([name, values]) => [name, unscale(values)]);
  return { method, tokens: tokenLists[list], scores: unscale(scores), columns };
}

function figureText(value) {
  return String(Number(value.toPrecision(3))).replace(/^-/, "−");
}

function tokenSpan(text, score, peak) {
  const strength = Math.abs(score) / peak;
  const span = element("span", { title: figureText(score) }, text);
  if (strength >= 0.08) {
    span.className = score > 0 ? "for" : "against";
    span.style.setProperty("--shade", (0.5 * strength).toFixed(2));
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
  const { tokens, scores } = explanation;
  const peak = Math.max(...scores.map(Math.abs)) || 1;
  const places = locate(text, tokens);
  if (!places) {
    const spans = tokens.flatMap((token, i) => [tokenSpan(token, scores[i], peak), " "]);
    return [paragraph(text), paragraph(element("span", { className: "note" }, "Read as: "), ...spans)];
  }
  const parts = places.flatMap(([start, end], i) => [
    text.slice(places[i - 1]?.[1] ?? 0, start),
    tokenSpan(text.slice(start, end), scores[i], peak),
  ]);
  return [paragraph(...parts, text.slice(places.at(-1)[1]))];
}

function tokenTable({ tokens, scores, columns }) {
  const all = [["Contribution", scores], ...columns];
  const line = (tag, first, rest) =>
    element("tr", {}, element(tag, { className: "l" }, first), ...rest.map((text) => element(tag, {}, text)));
  const head = element("thead", {}, line("th", "Token", all.map(([name]) => name)));
  const rows = tokens.map((token, i) => line("td", token, all.map(([, values]) => figureText(values[i]))));
  const table = element("table", {}, head, element("tbody", {}, ...rows));
  return element("div", { className: "scroll" }, table);
}

function explanationDetails(model, explanation) {
  const what = explanation.columns.length ? "Trace" : "Contributions";
  const details = element("details", {}, element("summary", {}, `${what} of ${model} (${explanation.method})`));
  details.addEventListener("toggle", () => details.append(tokenTable(explanation)), { once: true });
  return details;
}
