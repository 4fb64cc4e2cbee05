// Shows the next edit as a difference in place. Tab goes there, Tab takes it, Escape declines it.
// Where Tab would indent, Alt+Enter stands in for it.
"use strict";
const vscode = require("vscode");
const { fromRange, identify, isPaused, isWanted, settings } = require("./server");

const QUIET_MS = 350;

class NextEdit {
  /** @param {import("./server").Server} server */
  constructor(server) {
    this.server = server;
    /** @type {import("./protocol").Edit | undefined} */
    this.edit = undefined;
    this.offeredAt = ""; // where the cursor stood when we offered it, or where we then put it
    this.isOurs = false; // the cursor is there by our own jump or edit
    this.isApplying = false;
    this.changes = 0; // in any file, so that a late answer is known by it
    this.timer = 0;
    this.removed = vscode.window.createTextEditorDecorationType({
      backgroundColor: new vscode.ThemeColor("diffEditor.removedTextBackground"),
      textDecoration: "line-through",
      after: { backgroundColor: new vscode.ThemeColor("diffEditor.insertedTextBackground") },
    });
    this.hint = vscode.window.createTextEditorDecorationType({
      after: { color: new vscode.ThemeColor("editorGhostText.foreground"), margin: "0 0 0 2em" },
    });
  }

  /** @returns {vscode.Disposable[]} */
  watch() {
    return [
      this.removed,
      this.hint,
      vscode.workspace.onDidChangeTextDocument(({ document, contentChanges }) => {
        if (contentChanges.length && isWanted(document)) this.askSoon();
      }),
      vscode.workspace.onDidCloseTextDocument((document) => {
        if (this.isIn(document)) this.forget();
      }),
      vscode.window.onDidChangeTextEditorSelection(() => this.draw()),
      vscode.window.onDidChangeActiveTextEditor(() => this.draw()),
      vscode.window.onDidChangeTextEditorVisibleRanges(() => this.draw()),
      vscode.commands.registerCommand("midword.followEdit", () => this.follow()),
      vscode.commands.registerCommand("midword.declineEdit", () => this.decline()),
    ];
  }

  forget() {
    this.changes++;
    this.edit = undefined;
    clearTimeout(this.timer);
    this.draw();
  }

  askSoon() {
    this.forget();
    this.isOurs = this.isApplying;
    this.timer = setTimeout(() => this.ask(), this.isOurs ? 0 : QUIET_MS);
  }

  async ask() {
    const editor = vscode.window.activeTextEditor;
    const changes = this.changes;
    if (!editor || !settings().nextEdits || isPaused()) return;
    const position = editor.selection.active;
    const params = { textDocument: identify(editor.document), position, otherFiles: true };
    const offeredAt = cursorOf(editor);
    /** @type {{edits: import("./protocol").Edit[]} | null} */
    const answer = await this.server.request("textDocument/copilotInlineEdit", params);
    if (!answer || changes !== this.changes) return;
    this.edit = answer.edits[0];
    this.offeredAt = offeredAt;
    this.draw();
  }

  /**
   * An edit of a file that was not open has no version, and so is in no document.
   * @param {vscode.TextDocument} document
   */
  isIn(document) {
    if (!this.edit) return false;
    const { uri, version } = this.edit.textDocument;
    return document.uri.toString() === uri && document.version === version;
  }

  /**
   * Whether the cursor is on its lines, and all of it is on the screen.
   * @param {vscode.TextEditor} editor
   */
  isThere({ document, selection, visibleRanges }) {
    if (!this.edit || !this.isIn(document)) return false;
    const [first, last] = linesOf(this.edit);
    const { line } = selection.active;
    const isShown = visibleRanges.some(({ start, end }) => start.line <= first && last <= end.line);
    return isShown && first <= line && line <= last;
  }

  /**
   * Tab is ours only until the cursor moves on, and never in a line's indentation.
   * @param {vscode.TextEditor} editor
   */
  takesTab(editor) {
    const { line, character } = editor.selection.active;
    const isInIndent = !editor.document.lineAt(line).text.slice(0, character).trim();
    if (cursorOf(editor) === this.offeredAt) return this.isOurs || !isInIndent;
    return this.isThere(editor) && !isInIndent;
  }

  /** @param {vscode.TextEditor} editor */
  hintFor(editor) {
    const { edit } = this;
    if (!edit || editor !== vscode.window.activeTextEditor) return [];
    const { end } = editor.document.lineAt(editor.selection.active.line).range;
    const name = vscode.Uri.parse(edit.textDocument.uri).path.split("/").pop();
    const place = this.isIn(editor.document) ? `line ${edit.range.start.line + 1}` : name;
    const words = this.isThere(editor) ? "take it" : `go to ${place}`;
    const key = this.takesTab(editor) ? "Tab" : "Alt+Enter";
    return [followedBy(new vscode.Range(end, end), `${key}: ${words}`)];
  }

  draw() {
    const { edit } = this;
    const active = vscode.window.activeTextEditor;
    const takesTab = !!edit && !!active && this.takesTab(active);
    vscode.commands.executeCommand("setContext", "midword.hasEdit", !!edit);
    vscode.commands.executeCommand("setContext", "midword.editTakesTab", takesTab);
    for (const editor of vscode.window.visibleTextEditors) {
      const parts = edit && this.isIn(editor.document) ? edit.parts : [];
      editor.setDecorations(
        this.removed,
        parts.map((part) => differenceOf(editor.document, part))
      );
      editor.setDecorations(this.hint, this.hintFor(editor));
    }
  }

  async follow() {
    const editor = vscode.window.activeTextEditor;
    const { edit } = this;
    if (!edit || !editor) return;
    if (this.isThere(editor)) await this.apply(editor, edit);
    else await this.goTo(edit);
  }

  /**
   * VS Code refuses the edit if the file has changed meanwhile.
   * @param {vscode.TextEditor} editor
   * @param {import("./protocol").Edit} edit
   */
  async apply(editor, { parts }) {
    this.isApplying = true;
    await editor.edit((builder) => {
      for (const { range, text } of parts) builder.replace(fromRange(range), text);
    });
    this.isApplying = false;
  }

  /**
   * A file that was not open may differ from what the server read, so that is asked again.
   * @param {import("./protocol").Edit} edit
   */
  async goTo(edit) {
    const uri = vscode.Uri.parse(edit.textDocument.uri);
    const document = await vscode.workspace.openTextDocument(uri);
    const [first, last] = linesOf(edit);
    const { end } = document.lineAt(Math.min(first, document.lineCount - 1)).range;
    const selection = new vscode.Range(end, end);
    const editor = await vscode.window.showTextDocument(document, { selection, preview: false });
    editor.revealRange(new vscode.Range(first, 0, last, 0));
    this.offeredAt = cursorOf(editor);
    this.isOurs = true;
    if (this.isIn(document)) this.draw();
    else await this.ask();
  }

  decline() {
    this.forget();
    this.server.run("midword.decline");
  }
}

/** @param {vscode.TextEditor} editor */
function cursorOf({ document, selection: { active } }) {
  return `${document.uri} ${active.line} ${active.character}`;
}

/** @param {import("./protocol").Part} part */
function addsLines({ range: { start, end }, text }) {
  const isEmpty = start.line === end.line && end.character === 0;
  return isEmpty && start.line > 0 && text.endsWith("\n");
}

/**
 * The first and the last on which it is drawn.
 * @param {import("./protocol").Edit} edit
 */
function linesOf({ range: { start, end }, parts }) {
  const first = start.line - (addsLines(parts[0]) ? 1 : 0);
  const endsWithLine = end.character === 0 && end.line > first;
  return [first, end.line - (endsWithLine ? 1 : 0)];
}

/**
 * A decoration cannot add a line, so new lines are written at the end of the one above them.
 * @param {vscode.TextDocument} document
 * @param {import("./protocol").Part} part
 */
function differenceOf(document, part) {
  if (!addsLines(part)) return followedBy(fromRange(part.range), part.text);
  const { end } = document.lineAt(part.range.start.line - 1).range;
  const lines = part.text.trimEnd().split("\n");
  return followedBy(new vscode.Range(end, end), lines.map((line) => ` ⏎ ${line.trim()}`).join(""));
}

/**
 * @param {vscode.Range} range
 * @param {string} text
 */
function followedBy(range, text) {
  const contentText = text.replace(/\r?\n/g, " ⏎ ").replace(/ /g, "\u00a0");
  return { range, renderOptions: { after: { contentText } } };
}

module.exports = { NextEdit };
