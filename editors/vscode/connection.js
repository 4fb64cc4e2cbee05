// JSON-RPC with a child process, framed as the Language Server Protocol has it.
"use strict";
const { spawn } = require("child_process");

const HEADER_END = "\r\n\r\n";

class Connection {
  /**
   * @param {string} program
   * @param {string[]} words
   * @param {import("./protocol").Listener} listener
   */
  constructor(program, words, listener) {
    this.listener = listener;
    this.lastId = 0;
    this.isOpen = true;
    this.unread = Buffer.alloc(0);
    /** @type {Map<number, (result: any) => void>} */
    this.waiting = new Map();
    this.child = spawn(program, words);
    this.child.stdout.on("data", (data) => this.read(data));
    this.child.stderr.on("data", (data) => listener.printed(data.toString().trim()));
    this.child.stdin.on("error", () => {}); // its end is reported by "close"
    this.child.on("error", (error) => this.end(error.message, error.code === "ENOENT"));
    this.child.on("close", (code, signal) => this.end(`it ended with ${signal || code}`, false));
  }

  /**
   * @param {string} method
   * @param {unknown} params
   */
  notify(method, params) {
    this.send({ method, params });
  }

  /**
   * Gives null if the request fails, is cancelled, or outlives the server.
   * @param {string} method
   * @param {unknown} params
   * @param {import("vscode").CancellationToken} [token]
   * @returns {Promise<any>}
   */
  request(method, params, token) {
    if (!this.isOpen) return Promise.resolve(null);
    const id = ++this.lastId;
    this.send({ id, method, params });
    if (token) token.onCancellationRequested(() => this.notify("$/cancelRequest", { id }));
    return new Promise((resolve) => this.waiting.set(id, resolve));
  }

  /** The server leaves when its input ends. */
  close() {
    this.child.stdin.end();
    this.abandon();
  }

  /** @param {object} message */
  send(message) {
    if (!this.isOpen) return;
    const body = JSON.stringify({ jsonrpc: "2.0", ...message }, wellFormed);
    this.child.stdin.write(`Content-Length: ${Buffer.byteLength(body)}${HEADER_END}${body}`);
  }

  /** @param {Buffer} data */
  read(data) {
    this.unread = Buffer.concat([this.unread, data]);
    for (let end; this.isOpen && (end = this.unread.indexOf(HEADER_END)) >= 0; ) {
      const length = /^Content-Length: (\d+)$/m.exec(this.unread.subarray(0, end).toString());
      const start = end + HEADER_END.length;
      const stop = start + (length ? Number(length[1]) : 0);
      if (stop > this.unread.length) return;
      const body = this.unread.subarray(start, stop).toString();
      this.unread = this.unread.subarray(stop);
      if (length) this.receive(JSON.parse(body));
    }
  }

  /** @param {import("./protocol").Message} message */
  receive({ id, method, params, result, error }) {
    const cancelled = -32800;
    if (method) {
      this.listener.notified(method, params);
      if (id !== undefined) this.send({ id, result: null });
      return;
    }
    if (error && error.code !== cancelled) this.listener.printed(error.message);
    const resolve = this.waiting.get(Number(id));
    this.waiting.delete(Number(id));
    if (resolve) resolve(error ? null : result);
  }

  /**
   * @param {string} cause
   * @param {boolean} isMissing
   */
  end(cause, isMissing) {
    if (!this.isOpen) return;
    this.abandon();
    this.listener.ended(cause, isMissing);
  }

  abandon() {
    this.isOpen = false;
    this.waiting.forEach((resolve) => resolve(null));
    this.waiting.clear();
  }
}

/**
 * Half a surrogate pair is no valid JSON text. It becomes U+FFFD, which is as wide.
 * @param {string} _
 * @param {unknown} value
 */
function wellFormed(_, value) {
  return typeof value === "string" ? Buffer.from(value).toString() : value;
}

module.exports = { Connection };
