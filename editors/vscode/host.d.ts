// The few parts of Node and of VS Code that the extension uses.
declare const process: { pid: number };
declare const __dirname: string;
declare function setTimeout(work: () => void, milliseconds: number): number;
declare function clearTimeout(timer: number): void;

declare class Buffer {
  static alloc(length: number): Buffer;
  static byteLength(text: string): number;
  static concat(parts: Buffer[]): Buffer;
  static from(text: string): Buffer;
  length: number;
  indexOf(text: string): number;
  subarray(start: number, end?: number): Buffer;
}

declare module "fs" {
  function existsSync(path: string): boolean;
}

declare module "child_process" {
  interface Output { on(event: "data", listener: (data: Buffer) => void): void }
  function spawn(program: string, words: string[]): {
    stdin: { write(text: string): void; end(): void; on(event: "error", listener: () => void): void };
    stdout: Output;
    stderr: Output;
    on(event: "error", listener: (error: Error & { code: string }) => void): void;
    on(event: "close", listener: (code: number | null, signal: string | null) => void): void;
  };
}

declare module "vscode" {
  interface Disposable { dispose(): void }
  type Event<T> = (listener: (event: T) => void) => Disposable;
  interface CancellationToken { onCancellationRequested: Event<void> }
  interface ExtensionContext { subscriptions: Disposable[] }
  class Uri { static parse(text: string): Uri; scheme: string; path: string }
  interface Position { line: number; character: number; isEqual(other: Position): boolean }
  enum CompletionItemKind { Text = 0, Snippet = 14, File = 16, Folder = 18 }
  interface CompletionList { items: { label: string | { label: string }; kind: CompletionItemKind }[] }
  interface WorkspaceFolder { uri: Uri; name: string }
  interface ConfigurationChangeEvent { affectsConfiguration(section: string): boolean }
  class ThemeColor { constructor(id: string) }
  enum StatusBarAlignment { Right = 2 }

  class Range {
    constructor(start: Position, end: Position);
    constructor(startLine: number, startCharacter: number, endLine: number, endCharacter: number);
    start: Position;
    end: Position;
  }

  interface TextDocument {
    uri: Uri;
    version: number;
    languageId: string;
    getText(range?: Range): string;
    lineCount: number;
    lineAt(line: number): { range: Range; text: string };
  }

  enum NotebookCellKind { Code = 2 }
  interface NotebookDocument { getCells(): { kind: NotebookCellKind; document: TextDocument }[] }

  interface TextDocumentChangeEvent {
    document: TextDocument;
    contentChanges: { range: Range; text: string }[];
  }

  interface EditBuilder { replace(range: Range, text: string): void }

  interface InlineCompletionContext {
    triggerKind: number;
    selectedCompletionInfo?: { range: Range; text: string };
  }

  interface TextEditor {
    document: TextDocument;
    selection: { active: Position };
    visibleRanges: Range[];
    edit(make: (builder: EditBuilder) => void): Promise<boolean>;
    revealRange(range: Range): void;
    setDecorations(type: Disposable, places: { range: Range; renderOptions: object }[]): void;
  }

  interface InlineCompletionItemProvider {
    provideInlineCompletionItems(
      document: TextDocument,
      position: Position,
      context: InlineCompletionContext,
      token: CancellationToken
    ): Promise<{ insertText: string; range: Range }[]>;
  }

  namespace commands {
    function executeCommand(command: string, ...rest: unknown[]): Promise<any>;
    function registerCommand(command: string, run: () => unknown): Disposable;
  }

  namespace extensions {
    const all: { packageJSON: { contributes?: { languages?: import("./protocol").Language[] } } }[];
  }

  namespace languages {
    function registerInlineCompletionItemProvider(
      selector: { pattern: string },
      provider: InlineCompletionItemProvider
    ): Disposable;
  }

  namespace window {
    const activeTextEditor: TextEditor | undefined;
    const visibleTextEditors: TextEditor[];
    const onDidChangeActiveTextEditor: Event<void>;
    const onDidChangeTextEditorSelection: Event<void>;
    const onDidChangeTextEditorVisibleRanges: Event<void>;
    function createOutputChannel(name: string): Disposable & { appendLine(text: string): void; show(): void };
    function createStatusBarItem(id: string, side: StatusBarAlignment): Disposable & { show(): void };
    function createTextEditorDecorationType(look: object): Disposable;
    function showErrorMessage<T>(message: string, ...buttons: T[]): Promise<T | undefined>;
    function showInformationMessage(message: string): void;
    function showWarningMessage<T>(message: string, ...buttons: T[]): Promise<T | undefined>;
    function showQuickPick<T>(items: T[], options: object): Promise<T | undefined>;
    function showTextDocument(document: TextDocument, options: { selection: Range; preview: boolean }): Promise<TextEditor>;
  }

  namespace workspace {
    const textDocuments: TextDocument[];
    const notebookDocuments: NotebookDocument[];
    const workspaceFolders: WorkspaceFolder[] | undefined;
    const onDidChangeConfiguration: Event<ConfigurationChangeEvent>;
    const onDidChangeNotebookDocument: Event<{ contentChanges: unknown[] }>;
    const onDidOpenNotebookDocument: Event<NotebookDocument>;
    const onDidChangeTextDocument: Event<TextDocumentChangeEvent>;
    const onDidChangeWorkspaceFolders: Event<{ added: WorkspaceFolder[]; removed: WorkspaceFolder[] }>;
    const onDidCloseTextDocument: Event<TextDocument>;
    const onDidOpenTextDocument: Event<TextDocument>;
    const onDidSaveTextDocument: Event<TextDocument>;
    function openTextDocument(uri: Uri): Promise<TextDocument>;
    function getConfiguration<T>(section: string): T;
  }
}
