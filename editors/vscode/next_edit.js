// Shows the next edit as a difference in place. Tab goes there, Tab takes it, Escape declines it.
"use strict";
const vscode = require("vscode");
const { fromRange, identify, isWanted, settings } = require("./server");

const QUIET_MS = 350;

class NextEdit {
  /** @param {import("./server").Server} server */
  constructor(server) {
    this.server = server;
    /** @type {{document: vscode.TextDocument, range: vscode.Range, text: string} | undefined} */
    this.edit = undefined;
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
        if (this.edit && this.edit.document === document) this.forget();
      }),
      vscode.window.onDidChangeTextEditorSelection(() => this.draw()),
      vscode.window.onDidChangeActiveTextEditor(() => this.draw()),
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
    if (settings().nextEdits) this.timer = setTimeout(() => this.ask(), QUIET_MS);
  }

  async ask() {
    const editor = vscode.window.activeTextEditor;
    const changes = this.changes;
    if (!editor) return;
    const params = { textDocument: identify(editor.document), position: editor.selection.active };
    /** @type {{edits: import("./protocol").Edit[]} | null} */
    const answer = await this.server.request("textDocument/copilotInlineEdit", params);
    if (!answer || !answer.edits.length || changes !== this.changes) return;
    const [{ textDocument, range, text }] = answer.edits;
    const document = vscode.workspace.textDocuments.find(
      (each) => each.uri.toString() === textDocument.uri && each.version === textDocument.version
    );
    this.edit = document && { document, range: fromRange(range), text };
    this.draw();
  }

  /** @param {vscode.TextEditor} editor */
  isThere({ document, selection }) {
    const { edit } = this;
    return !!edit && document === edit.document && selection.active.line === edit.range.start.line;
  }

  /** @param {vscode.TextEditor} editor */
  hintFor(editor) {
    const { edit } = this;
    if (!edit || editor !== vscode.window.activeTextEditor) return [];
    const { end } = editor.document.lineAt(editor.selection.active.line).range;
    const name = edit.document.uri.path.split("/").pop();
    const place = editor.document === edit.document ? `line ${edit.range.start.line + 1}` : name;
    const words = this.isThere(editor) ? "take it" : `go to ${place}`;
    return [followedBy(new vscode.Range(end, end), `Tab: ${words}`)];
  }

  draw() {
    const { edit } = this;
    vscode.commands.executeCommand("setContext", "midword.hasEdit", !!edit);
    for (const editor of vscode.window.visibleTextEditors) {
      const isShown = edit && editor.document === edit.document;
      editor.setDecorations(this.removed, isShown ? [followedBy(edit.range, edit.text)] : []);
      editor.setDecorations(this.hint, this.hintFor(editor));
    }
  }

  /** VS Code refuses the edit if the file has changed meanwhile. */
  async follow() {
    const editor = vscode.window.activeTextEditor;
    const { edit } = this;
    if (!edit || !editor) return;
    if (this.isThere(editor)) {
      await editor.edit((builder) => builder.replace(edit.range, edit.text));
      return;
    }
    const selection = new vscode.Range(edit.range.end, edit.range.end);
    await vscode.window.showTextDocument(edit.document, { selection });
  }

  decline() {
    this.forget();
    this.server.run("midword.decline");
  }
}

/**
 * @param {vscode.Range} range
 * @param {string} text
 */
function followedBy(range, text) {
  return { range, renderOptions: { after: { contentText: text.replace(/ /g, "\u00a0") } } };
}

module.exports = { NextEdit };
