// The status bar's item, the log, and messages to the user.
"use strict";
const vscode = require("vscode");
const { isPaused, isWanted, settings } = require("./server");

/** The buttons of an error, each with a command and its arguments. */
const CURES = {
  program: { title: "Set the Program", command: ["midword.openSettings", "midword.program"] },
  settings: { title: "Open the Settings", command: ["midword.openSettings"] },
  model: { title: "Choose a Model", command: ["midword.chooseModel"] },
  log: { title: "Show the Log", command: ["midword.showLog"] },
  restart: { title: "Restart", command: ["midword.restart"] },
};

class Status {
  constructor() {
    this.item = vscode.window.createStatusBarItem("midword", vscode.StatusBarAlignment.Right);
    this.output = vscode.window.createOutputChannel("midword");
    /** @type {Map<string, string>} what each of the server's tasks is doing */
    this.tasks = new Map();
    this.failure = "";
    this.explanation = "";
    /** @type {import("./protocol").DocumentStatus | null} of the active file */
    this.file = null;
    /** @type {import("./server").Server | undefined} */
    this.server = undefined;
  }

  /**
   * @param {import("./server").Server} server
   * @returns {vscode.Disposable[]}
   */
  watch(server) {
    this.server = server;
    return [
      this.item,
      this.output,
      vscode.window.onDidChangeActiveTextEditor(() => this.lookAtFile()),
      vscode.workspace.onDidOpenTextDocument(() => this.lookAtFile()),
      vscode.workspace.onDidSaveTextDocument(() => this.lookAtFile()),
      vscode.workspace.onDidChangeConfiguration(() => this.lookAtFile()),
    ];
  }

  async lookAtFile() {
    const editor = vscode.window.activeTextEditor;
    this.file = null;
    this.show();
    if (!this.server || !editor || !isWanted(editor.document)) return;
    const file = await this.server.describe(editor.document);
    if (editor !== vscode.window.activeTextEditor) return;
    this.file = file;
    this.show();
  }

  begin() {
    this.tasks.clear();
    this.failure = "";
    this.show();
  }

  /** @param {string} text */
  log(text) {
    this.output.appendLine(text);
  }

  /**
   * @param {string} message
   * @param {(keyof CURES)[]} cures
   */
  fail(message, cures) {
    this.failure = message;
    this.tasks.clear();
    this.show();
    offerCures(vscode.window.showErrorMessage, message, cures);
  }

  /**
   * @param {string} method
   * @param {any} params
   */
  hear(method, params) {
    const error = 1;
    if (method === "$/progress") this.follow(params.token, params.value);
    else if (method === "window/logMessage") this.log(params.message);
    else if (method !== "window/showMessage") return;
    else if (params.type === error && this.failure) this.fail(params.message, ["model", "log"]);
    else offerCures(vscode.window.showWarningMessage, params.message, ["settings"]);
  }

  /**
   * The cause of a failure comes in the next message.
   * @param {string} token
   * @param {{kind: string, message: string, percentage?: number}} value
   */
  follow(token, { kind, message, percentage }) {
    if (kind === "end") this.tasks.delete(token);
    else this.tasks.set(token, percentage ? `${message}, ${percentage}%` : message);
    if (kind === "begin" && token === "load") this.failure = "";
    if (kind === "end" && message === "failed") this.failure = "the model did not load";
    if (kind === "end") this.lookAtFile();
    else this.show();
  }

  show() {
    const [icon, state, explanation] = this.describe();
    const text = `$(${icon}) midword${state && ": "}${state}`;
    this.explanation = explanation;
    Object.assign(this.item, { text, tooltip: explanation, command: "midword.showMenu" });
    this.item.show();
  }

  /** @returns {[string, string, string]} an icon, a word or two, and why */
  describe() {
    const editor = vscode.window.activeTextEditor;
    const [task] = this.tasks.values();
    const { noSuggestions, leftOut } = this.file || { noSuggestions: null, leftOut: null };
    if (this.failure) return ["error", "error", this.failure];
    if (isPaused()) return ["debug-pause", "paused", "Paused for a while"];
    if (editor && settings().offFor.includes(editor.document.languageId))
      return ["circle-slash", "off", "Off for this language"];
    if (editor && !isWanted(editor.document))
      return ["circle-slash", "off", "Off, since this is no file, notebook or commit message"];
    if (task && task.endsWith("%"))
      return ["loading~spin", `loading (${withoutIcons(task)})`, task];
    if (task) return ["loading~spin", "loading", task];
    if (noSuggestions)
      return ["circle-slash", "no suggestions", `This file gets none, since ${noSuggestions}`];
    if (leftOut) return ["check", "file left out", `It helps in no other file, since ${leftOut}`];
    return ["check", "", "Ready"];
  }
}

/**
 * @param {typeof vscode.window.showErrorMessage} show
 * @param {string} message
 * @param {(keyof CURES)[]} cures
 */
async function offerCures(show, message, cures) {
  const chosen = await show(asText(message), ...cures.map((name) => CURES[name]));
  if (chosen) await vscode.commands.executeCommand(chosen.command[0], ...chosen.command.slice(1));
}

/**
 * A notification would make a link of [text](command:name), as a file's name may have it.
 * @param {string} message
 */
function asText(message) {
  return message.replace(/\]\(/g, "] (");
}

/**
 * The status bar would draw $(name) as an icon.
 * @param {string} text
 */
function withoutIcons(text) {
  return text.replace(/\$\(/g, "$ (");
}

module.exports = { Status };
