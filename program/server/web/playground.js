"use strict";
// Text from the user or the model reaches the page only as text nodes.

const byId = (id) => document.getElementById(id);
const editor = byId("text");
const visible = (text) => text.replaceAll("\n", "↵").replaceAll("\t", "⇥");
const spaced = (text) => visible(text).replaceAll(" ", "·");
const percent = (share) => `${(100 * share).toFixed(1)}%`;
let pending = new AbortController();
let asked = null;

function element(tag, ...children) {
  const made = document.createElement(tag);
  made.append(...children);
  return made;
}

async function call(path, body, signal) {
  const key = byId("key").value;
  const response = await fetch(path, {
    method: body ? "POST" : "GET",
    headers: { "Content-Type": "application/json", ...(key && { Authorization: `Bearer ${key}` }) },
    body: JSON.stringify(body),
    signal,
  });
  const reply = await response.json();
  if (response.status === 401) byId("key-form").hidden = false;
  if (!response.ok) throw new Error(reply.error.message);
  return reply;
}

function showGhost(text) {
  byId("typed").textContent = editor.value.slice(0, editor.selectionStart);
  byId("ghost").textContent = editor.selectionStart === editor.selectionEnd ? text : "";
  byId("rest").textContent = editor.value.slice(editor.selectionStart);
}

function showAnswer(id, prompt, text) {
  const end = [...prompt.slice(-48)].slice(-20).join("");
  byId(id).replaceChildren(visible(end), element("b", visible(text)));
}

function showCost({ text, confidence, cost, search }, milliseconds) {
  byId("cost").textContent =
    (text ? `${percent(confidence)} sure. ` : "Nothing is sure enough. ") +
    `Last key: ${milliseconds.toFixed(0)} ms, ${cost.passes} passes, ${cost.rows} rows, ` +
    `${cost.tokens} tokens computed. The tail has ${search.tail_bytes} bytes.`;
}

function showWords({ suggestions, proven }, prompt) {
  const begun = prompt.slice(-32).match(/[\p{L}\p{N}_]*$/u)[0];
  byId("words").replaceChildren(...suggestions.map(({ text, probability }) => {
    const bar = Object.assign(element("progress"), { value: probability });
    const word = element("span", begun, element("b", spaced(text)));
    return element("li", word, bar, element("span", percent(probability)));
  }));
  byId("proof").textContent = proven ? "The ranking is proven." : "The ranking is not proven.";
}

function showChoices({ choices }) {
  const share = (name, value) => element("span",
    Object.assign(element("progress"), { value }), ` ${percent(value)} ${name}`);
  byId("chosen").replaceChildren(...(choices ?? []).map(({ text, probability, masked }) =>
    element("li", element("b", spaced(text)), share("exact", probability), share("masked", masked))));
}

function branches(tree, parent) {
  const children = tree.filter((branch) => branch.parent === parent && branch.kind !== "unopened");
  return element("ul", ...children.sort((a, b) => b.share - a.share).map((branch) => {
    const bytes = new TextEncoder().encode(branch.text);
    const part = (...range) => spaced(new TextDecoder().decode(bytes.slice(...range)));
    return element("li", part(0, branch.typed_bytes), element("b", part(branch.typed_bytes)),
      `  ${percent(branch.share)}`, branches(tree, tree.indexOf(branch)));
  }));
}

function showTree({ tree, trunk_end, search }) {
  byId("tree").replaceChildren(spaced(trunk_end.slice(-3).join("")), branches(tree, 0));
  byId("unexplored").textContent = `Unexplored: ${search.unexplored.toPrecision(2)}`;
}

// The ghost text comes first; the panels wait, and the next key cancels them.
async function answer(place, signal) {
  const started = performance.now();
  const ghost = await call("v1/inline", place, signal);
  showGhost(ghost.text);
  showCost(ghost, performance.now() - started);
  const { prompt } = place;
  const common = { prompt, truncate: true };
  const greedy = { ...common, max_tokens: 8, temperature: 0, parse_special: false };
  const [exact] = (await call("v1/completions", { ...greedy, conditioning: "exact" }, signal)).choices;
  showAnswer("exact", prompt, exact.text);
  const choices = [...new Set(byId("choices").value.split("|").filter(Boolean))];
  const explained = await call("v1/explain", { ...common, count: 6, choices }, signal);
  showTree(explained);
  showChoices(explained);
  const [ordinary] = (await call("v1/completions", { ...greedy, conditioning: "off" }, signal)).choices;
  showAnswer("ordinary", prompt, ordinary.text);
  showWords(await call("v1/suggest", { ...common, count: 5, budget: 24 }, signal), prompt);
}

async function refresh() {
  const place = {
    prompt: editor.value.slice(0, editor.selectionStart),
    suffix: editor.value.slice(editor.selectionEnd),
    min_confidence: byId("confidence").valueAsNumber,
    block: byId("block").checked,
  };
  if (JSON.stringify(place) === asked) return;
  asked = JSON.stringify(place);
  byId("least").textContent = `${Math.round(100 * place.min_confidence)}%`;
  pending.abort();
  pending = new AbortController();
  showGhost("");
  byId("problem").textContent = "";
  try {
    if (!byId("model").textContent) byId("model").textContent = (await call("v1/models")).data[0].id;
    await answer(place, pending.signal);
  } catch (error) {
    if (error.name !== "AbortError") byId("problem").textContent = error.message;
  }
}

const FIRST_WORD = /^[^\p{L}\p{N}_]*[\p{L}\p{M}\p{N}_]+(['’]\p{L}+)?/u;

function accept(oneWord) {
  const ghost = byId("ghost").textContent;
  const text = (oneWord && ghost.match(FIRST_WORD)?.[0]) || ghost;
  editor.focus();
  // Unlike setting the value, this can be undone.
  if (text) document.execCommand("insertText", false, text);
}

editor.addEventListener("keydown", (event) => {
  if (event.key === "Escape") {
    pending.abort();
    showGhost("");
  } else if (byId("ghost").textContent && !event.shiftKey) {
    const oneWord = event.key === "ArrowRight" && (event.ctrlKey || event.altKey);
    if (event.key !== "Tab" && !oneWord) return;
    event.preventDefault();
    accept(oneWord);
  }
});
for (const field of [editor, byId("choices")]) {
  field.addEventListener("input", () => {
    asked = null;
    refresh();
  });
}
for (const name of ["keyup", "pointerup", "selectionchange"]) editor.addEventListener(name, refresh);
for (const id of ["confidence", "block"]) byId(id).addEventListener("input", refresh);
byId("accept").addEventListener("click", () => accept(false));
byId("accept-word").addEventListener("click", () => accept(true));
byId("key-form").addEventListener("submit", (event) => {
  event.preventDefault();
  event.target.hidden = true;
  asked = null;
  refresh();
});
editor.selectionStart = editor.value.length;
refresh();
