#include "text/syntax.h"

#include <stdio.h>

#include "text/utf8.h"

#define SLASHES                                                                                    \
    "//", {                                                                                        \
        "/*", "*/"                                                                                 \
    }
#define TRIPLE "\"\"\""

static const mw_language LANGUAGES[] = {
    {"json jsonc jsonl json5 ipynb", SLASHES, "\"", "", false},
    {"c h cc cpp cxx hpp hh cu m mm objective-c objective-cpp cuda-cpp zig proto", SLASHES, "\"",
     "", true},
    {"java cs csharp kt kts kotlin scala swift", SLASHES, "\"", TRIPLE, true},
    {"js jsx mjs cjs ts tsx mts javascript typescript javascriptreact typescriptreact", SLASHES,
     "\" '", "`", false},
    {"dart groovy gradle", SLASHES, "\" '", TRIPLE " '''", false},
    {"go", SLASHES, "\"", "`", true},
    {"rs rust", SLASHES, "", "\"", true},
    {"php", "// #", {"/*", "*/"}, "\" '", "", false},
    {"css scss less", "", {"/*", "*/"}, "\" '", "", false},
    {"py pyi python toml bzl ex exs elixir", "#", {0}, "\" '", TRIPLE " '''", false},
    {"rb ruby pl pm perl r sh bash zsh shellscript ps1 powershell cmake makefile dockerfile",
     "#",
     {0},
     "\" '",
     "",
     false},
    {"jl julia", "#", {"#=", "=#"}, "\"", TRIPLE, true},
    {"yaml yml", "#", {0}, "\"", "", false},
    {"lua", "--", {"--[[", "]]"}, "\" '", "", false},
    {"sql", "--", {"/*", "*/"}, "\" '", "", false},
    {"hs haskell elm", "--", {"{-", "-}"}, "\"", "", true},
    {"ml mli ocaml fs fsharp", "", {"(*", "*)"}, "\"", "", true},
    {"lisp el elisp emacs-lisp commonlisp clj cljs clojure scm scheme rkt racket",
     ";",
     {"#|", "|#"},
     "",
     "\"",
     false},
    {"erl erlang", "%", {0}, "\" '", "", false},
    {"tex latex", "%", {0}, "", "", false},
    {"html htm xml svg", "", {"<!--", "-->"}, "\"", "", false}};

static const mw_language *language_named(mw_text name) {
    char lower[24] = "";
    for (size_t at = 0; name.length < sizeof lower && at < name.length; at++)
        lower[at] = (char)mw_fold_case((unsigned char)name.bytes[at]);
    for (size_t i = 0; *lower && i < MW_COUNT(LANGUAGES); i++)
        if (mw_is_listed(LANGUAGES[i].names, lower))
            return &LANGUAGES[i];
    return NULL;
}

const mw_language *mw_language_of(mw_text name, mw_text filename) {
    size_t start = filename.length;
    while (start > 0 && !strchr("./\\", filename.bytes[start - 1]))
        start--;
    const mw_language *named = language_named(name);
    return named || !filename.length ? named
                                     : language_named(mw_part(filename, start, filename.length));
}

bool mw_is_json(const mw_language *language) {
    return language == LANGUAGES;
}

/* ---- Reading ---- */

static bool stands_at(mw_text text, size_t at, mw_text mark) {
    return mark.length && *mark.bytes == text.bytes[at] && mark.length <= text.length - at &&
           !memcmp(text.bytes + at, mark.bytes, mark.length);
}

static mw_text text_of(const char *mark) {
    return (mw_text){mark, mark ? strlen(mark) : 0};
}

/* The one of the marks that stands there; or an empty text. */
static mw_text mark_at(mw_text text, size_t at, const char *marks) {
    for (mw_text mark = {marks, 0}; *mark.bytes;
         mark.bytes += mark.length + (mark.bytes[mark.length] == ' ')) {
        mark.length = strcspn(mark.bytes, " ");
        if (stands_at(text, at, mark))
            return mark;
    }
    return (mw_text){0};
}

static bool enter(mw_nesting *n, mw_text opener, mw_text closer, bool is_comment,
                  bool ends_with_line) {
    if (!opener.length)
        return false;
    n->closer = closer;
    n->in_comment = is_comment;
    n->ends_with_line = ends_with_line;
    n->skipped = opener.length - 1;
    n->has_entered = true;
    return true;
}

/* After a word, `'` is an apostrophe, unless the word is a string's prefix, as in f'...'. */
static bool is_apostrophe(mw_text text, size_t at) {
    size_t start = at;
    while (start > 0 && at - start < 2 && text.bytes[start - 1] &&
           strchr("bfruBFRUL", text.bytes[start - 1]))
        start--;
    return text.bytes[at] == '\'' && start > 0 &&
           mw_is_letter(mw_character_before(text, start).code);
}

/* As 'x' or '\n'. One that is cut off by the text's end is taken to be one. */
static bool is_character(mw_text text, size_t at) {
    if (text.bytes[at] != '\'' || is_apostrophe(text, at) || at + 1 == text.length)
        return text.bytes[at] == '\'' && !is_apostrophe(text, at);
    size_t end = at + 1 + mw_character_at(text, at + 1).length;
    return text.bytes[at + 1] == '\\' || end == text.length || text.bytes[end] == '\'';
}

/* `#` starts a comment only after a blank, so that `$#` and `a#b` do not. */
static bool enters_something(mw_nesting *n, mw_text text, size_t at) {
    static const mw_language unknown = {"", "", {0}, "\" ' `", "", false};
    const mw_language *l = n->language ? n->language : &unknown;
    mw_text block = text_of(l->block_comment[0]), line = mark_at(text, at, l->line_comments);
    mw_text long_quote = mark_at(text, at, l->long_quotes), quote = mark_at(text, at, l->quotes);
    if (text.bytes[at] == '#' && at > 0 && (unsigned char)text.bytes[at - 1] > ' ')
        line.length = 0;
    if (l->has_characters && is_character(text, at))
        quote = text_of("'");
    return (stands_at(text, at, block) &&
            enter(n, block, text_of(l->block_comment[1]), true, false)) ||
           enter(n, line, text_of("\n"), true, true) ||
           enter(n, long_quote, long_quote, false, false) ||
           (!is_apostrophe(text, at) && enter(n, quote, quote, false, true));
}

static void count_bracket(mw_nesting *n, uint32_t code) {
    int opens = mw_opens(code), closes = mw_closes(code);
    if (opens >= 0)
        n->open[opens]++;
    else if (closes >= 0 && n->open[closes] > 0)
        n->open[closes]--;
    else if (closes >= 0)
        n->closed[closes]++;
}

void mw_nesting_step(mw_nesting *n, mw_text text, size_t at) {
    uint32_t code = mw_character_at(text, at).code;
    bool escaped = n->escaped;
    n->escaped = code == '\\' && !escaped && !n->in_comment;
    if (n->skipped) {
        n->skipped--;
    } else if (n->closer.length && ((n->ends_with_line && mw_ends_line(code)) ||
                                    (!escaped && stands_at(text, at, n->closer)))) {
        n->skipped = n->ends_with_line ? 0 : n->closer.length - 1;
        n->closer.length = 0;
        n->in_comment = n->has_entered = false;
    } else if ((n->closer.length || escaped || !enters_something(n, text, at)) &&
               (!n->language || (!n->has_entered && !escaped))) {
        count_bracket(n, code);
    }
}

void mw_nesting_read(mw_nesting *n, mw_text text) {
    for (size_t at = 0; at < text.length; at += mw_character_at(text, at).length) {
        unsigned char byte = (unsigned char)text.bytes[at];
        if (n->escaped || byte >= 0x80 || (byte != ' ' && !mw_is_word_byte(byte)))
            mw_nesting_step(n, text, at);
    }
}

mw_nesting mw_nesting_from(mw_nesting nesting) {
    memset(nesting.open, 0, sizeof nesting.open);
    memset(nesting.closed, 0, sizeof nesting.closed);
    nesting.has_entered = false;
    return nesting;
}

bool mw_is_balanced(const mw_nesting *n) {
    for (size_t kind = 0; kind < MW_BRACKET_KINDS; kind++)
        if (n->open[kind])
            return false;
    return !n->escaped && !n->skipped && (!n->has_entered || (n->in_comment && n->ends_with_line));
}
