// Keeps `midword lsp` running, and tells it of files and settings.
"use strict";
const { existsSync } = require("fs");
const vscode = require("vscode");
const { Connection } = require("./connection");
const { patternsOf } = require("./languages");

const COMMAND_LINE = ["midword.program", "midword.model", "midword.flags"];
const OWN_PROGRAM = `${__dirname}/program/bin/midword`; // only a platform's .vsix has it
const SCHEMES = ["file", "untitled", "vscode-notebook-cell", "vscode-scm"];
const MOST_RESTARTS = 3;
const CALM_MS = 5 * 60 * 1000; // deaths further apart than this are counted afresh
const MISSING =
  "was not found. Install midword from its package, or run `make` in a clone of it, " +
  "and give the program's path in the setting midword.program.";

/** @returns {import("./protocol").Settings} */
function settings() {
  return vscode.workspace.getConfiguration("midword");
}

function program() {
  return settings().program || (existsSync(OWN_PROGRAM) ? OWN_PROGRAM : "midword");
}

function serverSettings() {
  const { confidence, exclude, offFor } = settings();
  return { min_confidence: confidence, exclude: [...exclude, ...patternsOf(offFor)] };
}

/** @param {vscode.TextDocument} document */
function isWanted(document) {
  return SCHEMES.includes(document.uri.scheme) && !settings().offFor.includes(document.languageId);
}

let pauseEnd = 0;

function isPaused() {
  return Date.now() < pauseEnd;
}

/** @param {number} time */
function pauseUntil(time) {
  pauseEnd = time;
}

/** @param {vscode.TextDocument} document */
function identify(document) {
  return { uri: document.uri.toString(), version: document.version };
}

/** @param {readonly vscode.WorkspaceFolder[]} folders */
function describeFolders(folders) {
  return folders.map(({ uri, name }) => ({ uri: uri.toString(), name }));
}

class Server {
  /** @param {import("./status").Status} status */
  constructor(status) {
    this.status = status;
    /** @type {Connection | undefined} */
    this.connection = undefined;
    /** @type {Set<vscode.TextDocument>} */
    this.open = new Set();
    /** @type {number[]} */
    this.deaths = [];
    this.lastWords = "";
  }

  /** @returns {vscode.Disposable[]} */
  watch() {
    const { workspace } = vscode;
    return [
      workspace.onDidOpenTextDocument(() => this.syncFiles()),
      workspace.onDidOpenNotebookDocument(() => this.syncFiles()),
      workspace.onDidChangeNotebookDocument(({ contentChanges }) => {
        if (contentChanges.length) this.syncFiles();
      }),
      workspace.onDidCloseTextDocument((document) => this.closeFile(document)),
      workspace.onDidChangeTextDocument((event) => this.changeFile(event)),
      workspace.onDidSaveTextDocument((document) =>
        this.notify("textDocument/didSave", { textDocument: identify(document) })
      ),
      workspace.onDidChangeWorkspaceFolders(({ added, removed }) =>
        this.notify("workspace/didChangeWorkspaceFolders", {
          event: { added: describeFolders(added), removed: describeFolders(removed) },
        })
      ),
      workspace.onDidChangeConfiguration((event) => this.changeSettings(event)),
      { dispose: () => this.stop() },
    ];
  }

  restart() {
    this.deaths = [];
    this.start();
  }

  start() {
    const { model, flags } = settings();
    const words = ["lsp", `--clientProcessId=${process.pid}`, ...flags];
    this.stop();
    this.status.begin();
    this.connection = new Connection(program(), model ? [...words, `--model=${model}`] : words, {
      notified: (method, params) => this.status.hear(method, params),
      printed: (text) => this.status.log((this.lastWords = text)),
      ended: (cause, isMissing) => this.recover(cause, isMissing),
    });
    this.request("initialize", {
      capabilities: { window: { workDoneProgress: true } },
      initializationOptions: serverSettings(),
      workspaceFolders: describeFolders(vscode.workspace.workspaceFolders || []),
    });
    this.notify("initialized", {});
    this.syncFiles();
  }

  stop() {
    if (this.connection) this.connection.close();
    this.open.clear();
    this.lastWords = "";
  }

  /**
   * @param {string} cause
   * @param {boolean} isMissing
   */
  recover(cause, isMissing) {
    this.deaths = [...this.deaths.filter((time) => time > Date.now() - CALM_MS), Date.now()];
    if (isMissing) this.status.fail(`The program "${program()}" ${MISSING}`, ["program"]);
    else if (this.deaths.length <= MOST_RESTARTS) this.start();
    else this.status.fail(`midword keeps stopping: ${this.lastWords || cause}`, ["log", "restart"]);
  }

  /** @param {vscode.ConfigurationChangeEvent} event */
  changeSettings(event) {
    if (COMMAND_LINE.some((name) => event.affectsConfiguration(name))) {
      this.restart();
    } else if (["midword", "files.associations"].some((name) => event.affectsConfiguration(name))) {
      this.notify("workspace/didChangeConfiguration", { settings: { midword: serverSettings() } });
      this.syncFiles();
    }
  }

  /**
   * @param {vscode.TextDocument} document
   * @returns {Promise<import("./protocol").DocumentStatus | null>}
   */
  describe(document) {
    return this.request("midword/describeDocument", { textDocument: identify(document) });
  }

  syncFiles() {
    for (const document of vscode.workspace.textDocuments) {
      if (!isWanted(document)) {
        this.closeFile(document);
      } else if (!this.open.has(document)) {
        const more = { languageId: document.languageId, text: document.getText() };
        this.open.add(document);
        this.notify("textDocument/didOpen", { textDocument: { ...identify(document), ...more } });
      }
    }
    vscode.workspace.notebookDocuments.forEach((notebook) => this.orderCells(notebook));
  }

  /** @param {vscode.NotebookDocument} notebook */
  orderCells(notebook) {
    const code = notebook.getCells().filter(({ kind }) => kind === vscode.NotebookCellKind.Code);
    const cells = code.map(({ document }) => identify(document).uri);
    this.notify("midword/didOrderCells", { cells });
  }

  /** @param {vscode.TextDocument} document */
  closeFile(document) {
    if (this.open.delete(document))
      this.notify("textDocument/didClose", { textDocument: identify(document) });
  }

  /** @param {vscode.TextDocumentChangeEvent} event */
  changeFile({ document, contentChanges }) {
    if (!this.open.has(document) || !contentChanges.length) return;
    this.notify("textDocument/didChange", {
      textDocument: identify(document),
      contentChanges: contentChanges.map(({ range, text }) => ({ range: toRange(range), text })),
    });
  }

  /**
   * @param {string} method
   * @param {unknown} params
   */
  notify(method, params) {
    if (this.connection) this.connection.notify(method, params);
  }

  /**
   * @param {string} method
   * @param {unknown} params
   * @param {vscode.CancellationToken} [token]
   * @returns {Promise<any>}
   */
  async request(method, params, token) {
    return this.connection ? this.connection.request(method, params, token) : null;
  }

  /** @param {string} command */
  run(command) {
    return this.request("workspace/executeCommand", { command });
  }
}

/**
 * VS Code's own ranges turn into arrays in JSON.
 * @param {vscode.Range} range
 * @returns {import("./protocol").Range}
 */
function toRange({ start, end }) {
  return { start, end };
}

/** @param {import("./protocol").Range} range */
function fromRange({ start, end }) {
  return new vscode.Range(start.line, start.character, end.line, end.character);
}

module.exports = { Server, fromRange, identify, isPaused, isWanted, pauseUntil, settings, toRange };
