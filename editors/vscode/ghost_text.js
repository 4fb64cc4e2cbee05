// Ghost text. The first answer waits for nothing. If later lines or the language service's names
// then give a better one, that takes its place.
"use strict";
const vscode = require("vscode");
const { Names } = require("./names");
const { fromRange, identify, isPaused, isWanted, toRange } = require("./server");

const AUTOMATIC = 2; // in the protocol, which counts trigger kinds from 1

/** @typedef {import("./protocol").InlineItem} Item */

class GhostText {
  /** @param {import("./server").Server} server */
  constructor(server) {
    this.server = server;
    this.names = new Names();
    this.asked = 0;
    /** @type {{question: string, items: Item[]} | undefined} for the request that we set off */
    this.better = undefined;
  }

  /** @returns {vscode.Disposable[]} */
  watch() {
    const { registerCommand, executeCommand } = vscode.commands;
    return [
      vscode.languages.registerInlineCompletionItemProvider({ pattern: "**" }, this),
      registerCommand("midword.showAlternatives", () =>
        executeCommand("editor.action.inlineSuggest.trigger")
      ),
    ];
  }

  /**
   * @param {vscode.TextDocument} document
   * @param {vscode.Position} position
   * @param {vscode.InlineCompletionContext} given
   * @param {vscode.CancellationToken} token
   */
  async provideInlineCompletionItems(document, position, given, token) {
    const selected = given.selectedCompletionInfo;
    const entry = selected && { range: toRange(selected.range), text: selected.text };
    const context = { triggerKind: given.triggerKind + 1, selectedCompletionInfo: entry };
    const params = { textDocument: identify(document), position, context };
    const { better } = this;
    const asked = ++this.asked;
    this.better = undefined;
    if (selected) noteWhetherTyped(document, selected);
    if (!isWanted(document) || isPaused()) return [];
    let items = better && better.question === questionOf(params) ? better.items : undefined;
    if (!items) {
      const names = entry ? [] : this.names.at(document, position);
      items = await this.ask({ ...params, names }, token);
      if (context.triggerKind === AUTOMATIC) this.improve(document, params, names, items, asked);
    }
    return items.map((item) => ({ ...item, range: fromRange(item.range) }));
  }

  /**
   * @param {object} params
   * @param {vscode.CancellationToken} [token]
   * @returns {Promise<Item[]>}
   */
  async ask(params, token) {
    return (await this.server.request("textDocument/inlineCompletion", params, token)) || [];
  }

  /**
   * @param {vscode.TextDocument} document
   * @param {import("./protocol").InlineParams} params
   * @param {string[]} names that the first answer had
   * @param {Item[]} shown
   * @param {number} asked
   */
  async improve(document, params, names, shown, asked) {
    const isCurrent = () => asked === this.asked && isAt(document, params);
    /** @param {string[]} known */
    const hasReplaced = async (known) => {
      const items = await this.ask({ ...params, names: known, waitForLines: true });
      const isBetter = items.length > 0 && JSON.stringify(items) !== JSON.stringify(shown);
      if (!isBetter || !isCurrent()) return false;
      this.better = { question: questionOf(params), items };
      // VS Code would keep what it shows in front, and put the new text among the alternatives.
      await vscode.commands.executeCommand("editor.action.inlineSuggest.hide");
      await vscode.commands.executeCommand("editor.action.inlineSuggest.trigger");
      return true;
    };
    if (!isCurrent()) return;
    const { fetched } = this.names;
    if (await hasReplaced(names)) asked = this.asked;
    await fetched;
    if (!isCurrent() || params.context.selectedCompletionInfo) return;
    const known = this.names.at(document, params.position);
    if (known.length !== names.length) await hasReplaced(known);
  }
}

/**
 * Tab on an entry of the suggestion list that is typed in full would only close the list, so it
 * goes to the next edit. An extension learns of that entry only from requests for ghost text, and
 * not from each of them.
 * @param {vscode.TextDocument} document
 * @param {{range: vscode.Range, text: string}} entry
 */
function noteWhetherTyped(document, entry) {
  const isTyped = document.getText(entry.range) === entry.text;
  vscode.commands.executeCommand("setContext", "midword.entryIsTyped", isTyped);
}

/**
 * What makes two requests the same, whatever set them off.
 * @param {import("./protocol").InlineParams} params
 */
function questionOf({ textDocument, position, context }) {
  return JSON.stringify([textDocument, position, context.selectedCompletionInfo]);
}

/**
 * @param {vscode.TextDocument} document
 * @param {import("./protocol").InlineParams} params
 */
function isAt(document, { textDocument, position }) {
  const editor = vscode.window.activeTextEditor;
  if (!editor || editor.document !== document) return false;
  return document.version === textDocument.version && editor.selection.active.isEqual(position);
}

module.exports = { GhostText };
