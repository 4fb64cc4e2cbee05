// Which files VS Code takes for a language, so that the project can leave them out unopened.
"use strict";
const vscode = require("vscode");

/**
 * Git's syntax has no braces.
 * @param {string} glob
 * @returns {string[]}
 */
function withoutBraces(glob) {
  const found = /\{([^{}]*)\}/.exec(glob);
  if (!found) return [glob];
  return found[1].split(",").flatMap((part) => withoutBraces(glob.replace(found[0], part)));
}

/** @returns {import("./protocol").Language[]} */
function knownLanguages() {
  /** @type {{associations: Record<string, string>}} */
  const { associations } = vscode.workspace.getConfiguration("files");
  return [
    ...vscode.extensions.all.flatMap(({ packageJSON }) => {
      return (packageJSON.contributes && packageJSON.contributes.languages) || [];
    }),
    ...Object.entries(associations).map(([glob, id]) => ({ id, filenamePatterns: [glob] })),
  ];
}

/**
 * @param {string[]} ids
 * @returns {string[]} patterns in git's syntax
 */
function patternsOf(ids) {
  return knownLanguages()
    .filter(({ id }) => ids.includes(id))
    .flatMap(({ extensions = [], filenames = [], filenamePatterns = [] }) => [
      ...extensions.map((extension) => `*${extension}`),
      ...filenames,
      ...filenamePatterns.flatMap(withoutBraces),
    ]);
}

module.exports = { patternsOf };
