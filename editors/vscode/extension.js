// A thin client of `midword lsp`: ghost text, next edits and a few commands.
"use strict";
const vscode = require("vscode");
const { NextEdit } = require("./next_edit");
const { Server, fromRange, identify, isWanted, settings, toRange } = require("./server");
const { Status } = require("./status");

/**
 * @param {Server} server
 * @returns {vscode.InlineCompletionItemProvider}
 */
function ghostText(server) {
  return {
    async provideInlineCompletionItems(document, position, given, token) {
      if (!isWanted(document)) return [];
      const selected = given.selectedCompletionInfo;
      const context = {
        triggerKind: given.triggerKind + 1, // the protocol counts from 1
        selectedCompletionInfo: selected && { range: toRange(selected.range), text: selected.text },
      };
      const params = { textDocument: identify(document), position, context };
      /** @type {import("./protocol").InlineItem[] | null} */
      const items = await server.request("textDocument/inlineCompletion", params, token);
      return (items || []).map((item) => ({ ...item, range: fromRange(item.range) }));
    },
  };
}

async function toggleLanguage() {
  const editor = vscode.window.activeTextEditor;
  if (!editor) return;
  const { languageId } = editor.document;
  const others = settings().offFor.filter((each) => each !== languageId);
  const offFor = others.length < settings().offFor.length ? others : [...others, languageId];
  await settings().update("offFor", offFor, true);
}

/** @param {Server} server */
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

/** @param {vscode.ExtensionContext} context */
function activate(context) {
  const status = new Status();
  const server = new Server(status);
  const { registerCommand, executeCommand } = vscode.commands;
  context.subscriptions.push(
    ...status.watch(),
    ...server.watch(),
    ...new NextEdit(server).watch(),
    vscode.languages.registerInlineCompletionItemProvider({ pattern: "**" }, ghostText(server)),
    registerCommand("midword.toggleLanguage", toggleLanguage),
    registerCommand("midword.restart", () => server.restart()),
    registerCommand("midword.showUsage", () => showUsage(server)),
    registerCommand("midword.showAlternatives", () =>
      executeCommand("editor.action.inlineSuggest.trigger")
    )
  );
  server.start();
}

module.exports = { activate };
