// The names that VS Code's language service says are valid at the cursor.
"use strict";
const vscode = require("vscode");

const { File, Folder, Snippet, Text } = vscode.CompletionItemKind;
const NO_NAMES = [File, Folder, Snippet, Text]; // Text is any word that an open file has
const NAME = /^[\p{L}_$][\p{L}\p{N}_$]*$/u;
const TYPED_WORD = /[\p{L}\p{N}_$]*$/u;
const MOST_NAMES = 200; // that fit what is typed; the server would not raise so many

/** The list is fetched once for each word, and serves all its letters. */
class Names {
  constructor() {
    this.place = "";
    /** @type {string[]} */
    this.known = [];
    this.fetched = Promise.resolve();
  }

  /**
   * Gives those that are at hand, and starts to fetch them if the word is a new one.
   * @param {vscode.TextDocument} document
   * @param {vscode.Position} position
   * @returns {string[]}
   */
  at(document, position) {
    const before = document.lineAt(position.line).text.slice(0, position.character);
    const start = before.search(TYPED_WORD);
    const place = `${document.uri} ${position.line} ${before.slice(0, start)}`;
    if (place !== this.place) {
      this.known = [];
      this.place = "";
      // A service lists everything where nothing has been typed, and that is slow and no help.
      if (start === before.length && !/(\.|->|::)$/.test(before)) return [];
      this.place = place;
      this.fetched = this.fetch(document, position, place);
    }
    const fitting = this.known.filter((name) => name.startsWith(before.slice(start)));
    return fitting.length <= MOST_NAMES ? fitting : [];
  }

  /**
   * A service that fails gives no names, and reports that itself.
   * @param {vscode.TextDocument} document
   * @param {vscode.Position} position
   * @param {string} place
   */
  async fetch(document, position, place) {
    /** @type {vscode.CompletionList | undefined} */
    const list = await vscode.commands
      .executeCommand("vscode.executeCompletionItemProvider", document.uri, position)
      .then(undefined, () => undefined);
    if (!list || place !== this.place) return;
    const items = list.items.filter(({ kind }) => !NO_NAMES.includes(kind));
    const labels = items.map(({ label }) => (typeof label === "string" ? label : label.label));
    // A label may go on with brackets, or with a mark for an optional member.
    const names = labels.map((label) => label.trim().split(/[?(<]/)[0]);
    this.known = [...new Set(names.filter((name) => NAME.test(name)))];
  }
}

module.exports = { Names };
