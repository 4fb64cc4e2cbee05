// The status bar's item, the log, and messages to the user.
"use strict";
const vscode = require("vscode");
const { isWanted } = require("./server");

class Status {
  constructor() {
    this.item = vscode.window.createStatusBarItem("midword", vscode.StatusBarAlignment.Right);
    this.output = vscode.window.createOutputChannel("midword");
    /** @type {Map<string, string>} what each of the server's tasks is doing */
    this.tasks = new Map();
    this.failure = "";
    this.lastComplaint = "";
  }

  /** @returns {vscode.Disposable[]} */
  watch() {
    return [
      this.item,
      this.output,
      vscode.window.onDidChangeActiveTextEditor(() => this.show()),
      vscode.workspace.onDidOpenTextDocument(() => this.show()),
      vscode.workspace.onDidChangeConfiguration(() => this.show()),
    ];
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

  /** @param {string} message */
  fail(message) {
    this.failure = message;
    this.tasks.clear();
    this.show();
    vscode.window.showErrorMessage(asText(message));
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
    else if (params.type === error && this.failure) this.fail(params.message);
    else vscode.window.showWarningMessage(asText(params.message));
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
    this.show();
  }

  show() {
    const editor = vscode.window.activeTextEditor;
    const [task] = this.tasks.values();
    if (this.failure) this.set("$(error) midword: error", this.failure, "restart");
    else if (editor && !isWanted(editor.document))
      this.set("$(circle-slash) midword: off", "Off for this language", "toggleLanguage");
    else if (task) this.set("$(loading~spin) midword: loading", task, "showUsage");
    else this.set("$(check) midword", "Ready", "showUsage");
  }

  /**
   * @param {string} text
   * @param {string} tooltip
   * @param {string} command
   */
  set(text, tooltip, command) {
    Object.assign(this.item, { text, tooltip, command: `midword.${command}` });
    this.item.show();
  }
}

/**
 * A notification would make a link of [text](command:name), as a file's name may have it.
 * @param {string} message
 */
function asText(message) {
  return message.replace(/\]\(/g, "] (");
}

module.exports = { Status };
