// What passes between the extension and `midword lsp`.
export interface Position { line: number; character: number }
export interface Range { start: Position; end: Position }
export interface InlineItem { insertText: string; range: Range }
export interface InlineParams {
  textDocument: { uri: string; version: number };
  position: import("vscode").Position;
  context: { triggerKind: number; selectedCompletionInfo?: Part };
}
export interface Part { text: string; range: Range }
export interface Edit extends Part { parts: Part[]; textDocument: { uri: string; version: number | null } }
export interface DocumentStatus { noSuggestions: string | null; leftOut: string | null }
export type Usage = Record<
  "shown" | "taken" | "edits_shown" | "edits_taken" | "median_wait_ms" | "p95_wait_ms",
  number
>;

export interface Language {
  id: string;
  extensions?: string[];
  filenames?: string[];
  filenamePatterns?: string[];
}

export interface Message {
  id?: number | string;
  method?: string;
  params?: unknown;
  result?: unknown;
  error?: { code: number; message: string };
}

export interface Listener {
  notified(method: string, params: unknown): void;
  printed(text: string): void;
  ended(cause: string, isMissing: boolean): void;
}

export interface Settings {
  program: string;
  model: string;
  flags: string[];
  confidence: number | null;
  exclude: string[];
  offFor: string[];
  nextEdits: boolean;
  update(name: string, value: unknown, isGlobal: boolean): Promise<void>;
}
