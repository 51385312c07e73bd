// The error explorer. explorer.py packs its data; users' text only ever becomes text nodes.
const FIRST_ROWS = 10;
const MORE_ROWS = 40;

const formatCount = (amount) => amount.toLocaleString("en");

async function unpack(packed) {
  const binary = atob(packed);
  const bytes = new Uint8Array(binary.length);
  for (let i = 0; i < bytes.length; i++) bytes[i] = binary.charCodeAt(i);
  const stream = new Blob([bytes]).stream().pipeThrough(new DecompressionStream("gzip"));
  const data = await new Response(stream).json();
  for (const split of data.splits) {
    split.rows = split.rows.map(([id, text, label, answers, tokens, replies = {}]) => {
      const wrong = answers.flatMap((answer, model) => (answer && answer[0] !== label ? [model] : []));
      return { id, text, label, answers, tokens, replies, wrong };
    });
  }
  return data;
}

/** The classifiers whose mistake puts a row in this view. */
function wrongModels(row, { view, model, correct }) {
  if (view === "any") return row.wrong;
  if (view === "all") return row.wrong.length === row.answers.filter(Boolean).length ? row.wrong : [];
  if (view === "versus" && row.answers[correct]?.[0] !== row.label) return [];
  return row.wrong.filter((position) => position === Number(model));
}

/** The rows that pass the filters, each with the classifier to show: its most confident wrong one. */
function matches(split, filter) {
  const search = filter.search.trim().toLowerCase();
  const allows = (chosen, label) => chosen === "" || Number(chosen) === label;
  const found = split.rows.flatMap((row) => {
    if (!allows(filter.truth, row.label)) return [];
    if (search && row.id.toLowerCase() !== search && !row.text.toLowerCase().includes(search)) return [];
    const confidence = (model) => row.answers[model][1] ?? -1;
    const [model] = wrongModels(row, filter)
      .filter((position) => allows(filter.predicted, row.answers[position][0]))
      .sort((a, b) => confidence(b) - confidence(a));
    return model === undefined ? [] : [{ row, model, confidence: row.answers[model][1] }];
  });
  const key = {
    confident: (match) => -(match.confidence ?? -1),
    uncertain: (match) => match.confidence ?? 2,
    shared: (match) => -match.row.wrong.length,
    row: () => 0,
  }[filter.sort];
  return found.sort((a, b) => key(a) - key(b));
}

/** What the matching rows are a part of. */
function population(split, filter) {
  const named = { model: [filter.model], versus: [filter.model, filter.correct] }[filter.view] ?? [];
  if (named.some((model) => !split.rows[0].answers[model])) return `This model gave no predictions for ${split.name}.`;
  const wrong = `${formatCount(split.total)} rows of ${split.name} that some model got wrong`;
  if (split.rows.length === split.total) return `Searched all ${wrong}.`;
  const sampled = `Searched a seeded sample of ${formatCount(split.rows.length)} of the ${wrong}`;
  if (filter.view !== "model" || filter.search.trim()) return `${sampled}.`;
  const total = split.cells[filter.model]
    .filter(([truth, predicted]) => ["", `${truth}`].includes(filter.truth) && ["", `${predicted}`].includes(filter.predicted))
    .reduce((sum, [, , rows]) => sum + rows, 0);
  return `${sampled}; the whole split has ${formatCount(total)} such rows.`;
}

function answerButton(data, row, model, shown, choose) {
  const [label, confidence] = row.answers[model];
  const wrong = label !== row.label;
  const predicted = wrong ? `: ${data.labels[label]}` : "";
  const score = confidence === null ? "" : ` ${confidence.toFixed(2)}`;
  const title = `${data.models[model]} predicted ${data.labels[label]}, which is ${wrong ? "wrong" : "correct"}`;
  const properties = { type: "button", className: wrong ? "wrong" : "", title, onclick: () => choose(model) };
  const button = element("button", properties, `${wrong ? "✗" : "✓"} ${data.models[model]}${predicted}${score}`);
  button.ariaPressed = String(model === shown);
  return button;
}

function rawReply(text) {
  return element("p", { className: "reply" }, element("span", { className: "note" }, "Its reply: "), element("bdi", {}, text || "(empty)"));
}

/** Fills a row's item with one classifier's answer; a button for each other one switches to it. */
function fillRow(item, data, row, model) {
  const [label, confidence] = row.answers[model];
  const explanation = readExplanation(row.answers[model], row.tokens);
  const facts = [["Row", row.id], ["True", data.labels[row.label]], ["Predicted", data.labels[label]]];
  if (confidence !== null) facts.push(["Confidence", confidence.toFixed(3)]);
  const choose = (other) => {
    const open = item.querySelector("details")?.open;
    fillRow(item, data, row, other);
    item.querySelector("details")?.toggleAttribute("open", Boolean(open));
    item.querySelector("[aria-pressed=true]").focus();
  };
  const buttons = row.answers.flatMap((answer, i) => (answer ? [answerButton(data, row, i, model, choose)] : []));
  item.replaceChildren(
    element("dl", {}, ...facts.map(([name, value]) => element("div", {}, element("dt", {}, name), element("dd", {}, value)))),
    element("div", {},
      ...colouredText(row.text, explanation),
      ...(model in row.replies ? [rawReply(row.replies[model])] : []),
      element("div", { className: "answers" }, ...buttons),
      ...(explanation ? [explanationDetails(data.models[model], explanation)] : [])),
  );
  return item;
}

function tokenKey() {
  const sample = (className, text) => element("span", { className }, text);
  return [" Tokens are evidence ", sample("for", "for"), " or ", sample("against", "against"), " the prediction."];
}

function startExplorer(root) {
  const [form, tally, list, more] = ["form", ".tally", ".rows", ".more"].map((part) => root.querySelector(part));
  const { view, model, correct } = form.elements;
  const loading = unpack(root.querySelector("script").textContent);

  function arrangeControls() {
    const versus = view.value === "versus";
    if (versus && correct.value === model.value) model.selectedIndex = correct.selectedIndex === 0 ? 1 : 0;
    correct.parentElement.hidden = !versus;
    model.parentElement.hidden = !versus && view.value !== "model";
    model.previousElementSibling.textContent = versus ? "B, wrong" : "Model";
  }

  async function show(limit = FIRST_ROWS) {
    const data = await loading;
    arrangeControls();
    const filter = Object.fromEntries(new FormData(form));
    const split = data.splits[filter.split];
    const found = matches(split, filter);
    const items = found.slice(0, limit).map((match) => fillRow(element("li", { className: "row" }), data, match.row, match.model));
    list.replaceChildren(...items);
    tally.replaceChildren(
      element("b", {}, `Showing ${formatCount(items.length)} of ${formatCount(found.length)} matching rows. `),
      population(split, filter),
      ...(list.querySelector("details") ? tokenKey() : []),
    );
    more.hidden = items.length === found.length;
  }

  function setFilter(query) {
    const wanted = new URLSearchParams(query);
    for (const control of form.querySelectorAll("select, input")) {
      control.value = wanted.get(control.name) ?? "";
      if (control.selectedIndex === -1) control.selectedIndex = 0;
    }
    show();
  }

  const section = root.closest("section");
  section.addEventListener("filter", (event) => setFilter(event.detail));
  form.addEventListener("input", () => {
    show();
    // The address then leads a colleague to the same rows.
    history.replaceState(null, "", `#${section.id}?${new URLSearchParams(new FormData(form))}`);
  });
  form.addEventListener("submit", (event) => event.preventDefault());
  form.addEventListener("reset", (event) => {
    event.preventDefault();
    setFilter("");
    history.replaceState(null, "", `#${section.id}`);
  });
  more.onclick = async () => {
    const before = list.children.length;
    await show(before + MORE_ROWS);
    list.children[before].querySelector("button").focus({ preventScroll: true });
  };
  show();
}

addEventListener("DOMContentLoaded", () => document.querySelectorAll(".explorer").forEach(startExplorer));
