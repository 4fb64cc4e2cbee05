// The menu that the status item opens, and its commands.
"use strict";
const vscode = require("vscode");
const { isPaused, pauseUntil, settings } = require("./server");

const PAUSE_MINUTES = 30;
const MEASURED = "Measured; see docs/benchmarks.md.";
const MODELS = [
  {
    label: "SmolLM2-135M",
    model: "HuggingFaceTB/SmolLM2-135M",
    description: "0.3 GB to download",
    detail: `The quickest, for a slow machine. ${MEASURED}`,
  },
  {
    label: "SmolLM2-360M",
    model: "",
    description: "0.7 GB to download",
    detail: `The default. ${MEASURED}`,
  },
  {
    label: "SmolLM2-1.7B at q4_k_m",
    model: "HuggingFaceTB/SmolLM2-1.7B:q4_k_m",
    description: "3.4 GB to download, and 1.1 GB to run",
    detail: `It knows more, and needs a fast machine to be in time. ${MEASURED}`,
  },
  {
    label: "Qwen2.5-Coder-1.5B",
    model: "ggml-org/Qwen2.5-Coder-1.5B-Q8_0-GGUF",
    description: "1.6 GB to download",
    detail: "It is trained on code, and reads the text after the cursor. Not measured.",
  },
];

/** @param {string} [name] */
function openSettings(name = "@ext:midword.midword") {
  return vscode.commands.executeCommand("workbench.action.openSettings", name);
}

async function chooseModel() {
  const choices = MODELS.map((each) => {
    const mark = each.model === settings().model ? "$(check) " : "";
    return { ...each, label: mark + each.label };
  });
  const other = { label: "Another model", model: null, detail: "Opens the setting midword.model." };
  const title = "Choose a model";
  const chosen = await vscode.window.showQuickPick([...choices, other], { title });
  if (!chosen) return;
  if (chosen.model === null) await openSettings("midword.model");
  else await settings().update("model", chosen.model || undefined, true);
}

/** @param {import("./status").Status} status */
function togglePause(status) {
  const milliseconds = isPaused() ? 0 : PAUSE_MINUTES * 60 * 1000;
  pauseUntil(Date.now() + milliseconds);
  status.show();
  setTimeout(() => status.show(), milliseconds + 1);
  return vscode.commands.executeCommand("editor.action.inlineSuggest.hide");
}

async function toggleLanguage() {
  const editor = vscode.window.activeTextEditor;
  if (!editor) return;
  const { languageId } = editor.document;
  const others = settings().offFor.filter((each) => each !== languageId);
  const offFor = others.length < settings().offFor.length ? others : [...others, languageId];
  await settings().update("offFor", offFor, true);
}

/** @param {import("./server").Server} server */
async function showUsage(server) {
  /** @type {import("./protocol").Usage | null} */
  const usage = await server.run("midword.status");
  if (!usage) {
    vscode.window.showInformationMessage("midword is not running.");
    return;
  }
  vscode.window.showInformationMessage(
    `Suggestions: ${usage.shown} shown, ${usage.taken} taken. ` +
      `Next edits: ${usage.edits_shown} shown, ${usage.edits_taken} taken. ` +
      `Waits: ${usage.median_wait_ms.toFixed(0)} ms in the median, ` +
      `${usage.p95_wait_ms.toFixed(0)} ms at the 95th percentile.`
  );
}

/** @param {import("./status").Status} status */
async function showMenu(status) {
  const editor = vscode.window.activeTextEditor;
  const language = editor && editor.document.languageId;
  const toggle = language && settings().offFor.includes(language) ? "Turn on" : "Turn off";
  const choices = [
    { label: "Choose a model", command: "chooseModel" },
    { label: isPaused() ? "Resume" : `Pause for ${PAUSE_MINUTES} minutes`, command: "togglePause" },
    ...(language ? [{ label: `${toggle} for ${language}`, command: "toggleLanguage" }] : []),
    { label: "Show the log", command: "showLog" },
    { label: "Show usage", command: "showUsage" },
    { label: "Restart", command: "restart" },
  ];
  const options = { title: "midword", placeHolder: status.explanation };
  const chosen = await vscode.window.showQuickPick(choices, options);
  if (chosen) await vscode.commands.executeCommand(`midword.${chosen.command}`);
}

/**
 * @param {import("./server").Server} server
 * @param {import("./status").Status} status
 * @returns {vscode.Disposable[]}
 */
function registerMenu(server, status) {
  const commands = {
    chooseModel,
    openSettings,
    toggleLanguage,
    restart: () => server.restart(),
    showLog: () => status.output.show(),
    showMenu: () => showMenu(status),
    showUsage: () => showUsage(server),
    togglePause: () => togglePause(status),
  };
  return Object.entries(commands).map(([name, run]) =>
    vscode.commands.registerCommand(`midword.${name}`, run)
  );
}

module.exports = { registerMenu };
