// A thin client of `midword lsp`: ghost text, next edits and a menu.
"use strict";
const { GhostText } = require("./ghost_text");
const { registerMenu } = require("./menu");
const { NextEdit } = require("./next_edit");
const { Server } = require("./server");
const { Status } = require("./status");

/** @param {import("vscode").ExtensionContext} context */
function activate(context) {
  const status = new Status();
  const server = new Server(status);
  context.subscriptions.push(
    ...server.watch(),
    ...status.watch(server),
    ...new GhostText(server).watch(),
    ...new NextEdit(server).watch(),
    ...registerMenu(server, status)
  );
  server.start();
}

module.exports = { activate };
