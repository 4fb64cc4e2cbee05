#include "table.h"

/* clang-format off */
/* Each row is in the last group that has been named. */
static const flag FIRST[] = {
    {"model", 'm', FLAG_TEXT, "loading pull", "MODEL", .help = "A GGUF file, a Hugging Face folder, or owner/repo[:quant]", .group = "The model"},
    {"precision", 0, FLAG_TEXT, "loading pull", "NAME", .help = "Of an import: q8_0 (default), q4_k_m, q4_0, f16 or f32"},
    {"list", 0, FLAG_ON, "pull", 0, .help = "List the stored models by name, and say which are out of date"},
    {"file", 'f', FLAG_TEXT, "asking", "FILE", .help = "Read the prompt from a file, byte for byte", .group = "The prompt"},
    {"prompt-ids", 0, FLAG_IDS, "asking", "IDS", .help = "Token ids, taken as given, before any text"},
    {"batch", 0, FLAG_TEXT, "asking", "FILE", .help = "Answer JSON Lines, in order; - is standard input"},
    {"suffix", 0, FLAG_TEXT, "asking", "TEXT", .help = "Fill in the middle, before this text"},
    {"suffix-file", 0, FLAG_TEXT, "asking", "FILE", .help = "Read that text from a file"},
    {"snippet", 0, FLAG_TEXTS, "inline", "FILE", .help = "Another file that the model should see", .field = "snippet_files"},
    {"text", 0, FLAG_TEXT, "score", "TEXT", .help = "What to score; without it, the prompt itself"},
    {"text-file", 0, FLAG_TEXT, "score", "FILE", .help = "Read what to score from a file"},
    {"chat", 0, FLAG_ON, "asking", 0, .help = "Wrap the prompt in the model's chat template", .group = "Chat"},
    {"system", 0, FLAG_TEXT, "asking", "TEXT", .help = "With --chat: the system message"},
    {"prefill", 0, FLAG_TEXT, "asking", "TEXT", .help = "With --chat: the start of the answer"},
    {"chat-template", 0, FLAG_TEXT, "asking serve", "FILE", .help = "A Jinja template, in place of the model's", .field = "chat_template_file"},
    {"chat-template-kwargs", 0, FLAG_TEXT, "asking serve", "JSON", .help = "Variables for the template, such as enable_thinking"},
    {"reasoning-format", 0, FLAG_TEXT, "complete serve", "auto|none", .help = "With none, a thought stays in the answer's text"},
    {"project", 0, FLAG_TEXT, "inline suggest eval serve", "DIR", .help = "Mix in this folder's repeats and names", .group = "The project"},
    {"exclude", 0, FLAG_TEXTS, "inline suggest eval serve lsp", "PATTERN", .help = "Leave this out of the project, in git's syntax"},
    {"filename", 0, FLAG_TEXT, "inline suggest", "NAME", .help = "Of the prompt's file: for its language, and its place in the project"},
    {"name", 0, FLAG_TEXTS, "inline suggest", "NAME", .help = "A name that is valid at the cursor", .field = "names"},
    {"json", 0, FLAG_ON, "asking eval sample", 0, .help = "Print one JSON object a line", .group = "The answer"},
    {"samples", 'n', FLAG_NUMBER, "complete sample", "N", .help = "How many samples (default 1)", .field = "n"},
    {"tokens", 0, FLAG_ON, "next", 0, .help = "Show the next token after the trunk, not the next byte", .field = "next_tokens"},
    {"path", 0, FLAG_IDS, "next", "IDS", .help = "Show the next token after these steps from the trunk"},
    {"dot", 0, FLAG_ON, "explain", 0, .help = "Print Graphviz"},
    {"length", 0, FLAG_NUMBER, "sample", "L", .help = "Tokens in a sequence, counting column 0"},
    {"mask-id", 0, FLAG_NUMBER, "sample", "ID", .help = "A token that is never drawn"},
    {"ids", 0, FLAG_ON, "sample", 0, .help = "Print token ids, not text"},
    {"cuts", 0, FLAG_NUMBER, "eval", "N", .help = "How many cuts (default 200), passages to type (16) or commits to edit (200)", .group = "What is measured"},
    {"typing", 0, FLAG_ON, "eval", 0, .help = "Measure the keys that ghost text saves a typist"},
    {"commits", 0, FLAG_TEXT, "eval", "REPO", .help = "With --typing: write the blocks that its recent commits added"},
    {"keep-time", 0, FLAG_ON, "eval", 0, .help = "With --typing: a key comes every 200 ms, and a late suggestion is none"},
    {"endings", 0, FLAG_ON, "eval", 0, .help = "With --commits: print where each suggestion could end, as JSON"},
    {"edits", 0, FLAG_TEXT, "eval", "REPO", .help = "Measure next edits on its recent commits"},
    {"list", 0, FLAG_ON, "eval", 0, .help = "With --commits or --edits: print each block or proposal as JSON"},
    {"json-schema-file", 0, FLAG_TEXT, "complete choose", "FILE", .help = "Read --json-schema from a file", .group = "What the text may be"},
    {"grammar-file", 0, FLAG_TEXT, "complete choose", "FILE", .help = "Read --grammar from a file"},
};

static const flag LAST[] = {
    {"editor", 0, FLAG_ON, "serve", 0, .help = "Answer editor plug-ins as the inline command does", .group = "Serving"},
    {"set", 0, FLAG_SETTING, "serve", "NAME=VALUE", .help = "Give any setting a default, which requests override"},
    {"stdio", 0, FLAG_ON, "lsp", 0, .help = "Speak on standard input and output, as it always does"},
    {"clientProcessId", 0, FLAG_NUMBER, "lsp", "N", .help = "End when this process does"},
    {"host", 0, FLAG_TEXT, "serve", "ADDRESS", .help = "Where to listen (default 127.0.0.1)"},
    {"port", 0, FLAG_NUMBER, "serve", "PORT", .help = "Default 8012; 0 takes a free one"},
    {"api-key", 0, FLAG_TEXTS, "serve", "KEY", .help = "Require a key, one for each client; or set MIDWORD_API_KEY"},
    {"no-api-key", 0, FLAG_ON, "serve", 0, .help = "Let anyone in, even beyond loopback"},
    {"allow-origin", 0, FLAG_TEXTS, "serve", "ORIGIN", .help = "Let pages from this origin in"},
    {"allow-host", 0, FLAG_TEXTS, "serve", "NAME", .help = "Answer to this host name too"},
    {"queue", 0, FLAG_NUMBER, "serve", "N", .help = "Samples that may run or wait (default 256)"},
    {"idle-timeout", 0, FLAG_NUMBER, "serve", "SECONDS", .help = "Close a silent connection (default 60)"},
    {"ctx", 0, FLAG_NUMBER, "loading", "N", .help = "The context (default the model's, up to 8192)", .group = "Running the model"},
    {"threads", 0, FLAG_NUMBER, "loading", "N", .help = "Threads for the model"},
    {"gpu-layers", 0, FLAG_NUMBER, "loading", "N", .help = "Layers to run on a GPU (default all, if there is one)"},
    {"kernels", 0, FLAG_TEXT, "loading", "auto|ggml", .help = "Use ours for the CPU where they apply, or only ggml's"},
    {"draft-model", 0, FLAG_TEXT, "loading", "MODEL", .help = "A smaller model, with any tokenizer, that guesses tokens"},
    {"parallel", 0, FLAG_NUMBER, "loading", "N", .help = "Requests that share a pass (default 32)"},
    {"no-cache", 0, FLAG_ON, "asking", 0, .help = "Empty the cache between batch lines"},
    {"cache-mb", 0, FLAG_NUMBER, "loading", "MIB", .help = "Memory for cached rows (default 256)"},
    {"cache-tokens", 0, FLAG_NUMBER, "loading", "N", .help = "Tokens of engine state (default ctx + 2048)"},
    {"engine", 0, FLAG_TEXT, "loading", "llama|vllm", .help = "What runs the model (default llama)", .group = "A remote engine"},
    {"url", 0, FLAG_TEXT, "loading", "URL", .help = "The vLLM server"},
    {"engine-key", 0, FLAG_TEXT, "loading", "KEY", .help = "Its API key; or set VLLM_API_KEY"},
    {"engine-timeout", 0, FLAG_NUMBER, "loading", "SECONDS", .help = "How long it may stay silent (default 60)"},
    {"vocab", 0, FLAG_TEXT, "loading", "FILE", .help = "A GGUF file with the served model's tokenizer"},
    {"verbose", 'v', FLAG_ON, "loading pull", 0, .help = "Show llama.cpp's log", .group = "Others"},
    {"help", 'h', FLAG_ON, "loading pull remove", 0, .help = "Show this help"},
};
/* clang-format on */

static flag_kind kind_for(const mw_setting *setting) {
    switch (setting->kind) {
    case MW_SWITCH:
        return setting->initial ? FLAG_OFF : FLAG_ON;
    case MW_STRINGS:
        return FLAG_TEXTS;
    case MW_TEXT:
        return FLAG_TEXT;
    case MW_TEXT_BIASES:
        return FLAG_TEXT_BIAS;
    case MW_TOKEN_BIASES:
        return FLAG_BIAS;
    case MW_SEQUENCE_BIASES:
        return FLAG_SEQUENCE_BIAS;
    case MW_SUPPRESSED_TOKENS:
    case MW_TOKENS:
        return FLAG_TOKENS;
    default:
        return FLAG_NUMBER;
    }
}

static const char *group_for(const mw_setting *setting) {
    switch (setting->group) {
    case MW_READS:
        return "How the prompt is read";
    case MW_EDITS:
        return "Bias and penalties";
    case MW_DRAWS:
        return "Sampling";
    case MW_RULES:
        return "What the text may be";
    default:
        return "The answer";
    }
}

static flag row_of(const flag *table, size_t index) {
    flag row = table[index];
    while (!row.group)
        row.group = table[--index].group;
    return row;
}

static flag flag_for(const mw_setting *setting) {
    flag made = {.letter = setting->letter,
                 .kind = kind_for(setting),
                 .argument = setting->argument,
                 .help = setting->help,
                 .field = setting->name,
                 .group = group_for(setting)};
    snprintf(made.name, sizeof made.name, "%s%s", made.kind == FLAG_OFF ? "no-" : "",
             setting->flag ? setting->flag : setting->name);
    for (char *underscore = made.name; (underscore = strchr(underscore, '_'));)
        *underscore = '-';
    return made;
}

bool flag_at(size_t index, flag *found) {
    const mw_setting *setting;
    if (index < MW_COUNT(FIRST)) {
        *found = row_of(FIRST, index);
        return true;
    }
    index -= MW_COUNT(FIRST);
    for (size_t i = 0; (setting = mw_setting_at(i)); i++)
        if (setting->kind != MW_FUNCTION && index-- == 0) {
            *found = flag_for(setting);
            return true;
        }
    if (index < MW_COUNT(LAST))
        *found = row_of(LAST, index);
    return index < MW_COUNT(LAST);
}

bool is_kind(const command *c, const char *kind) {
    return mw_is_listed(c->kinds, kind);
}

bool has_flag(const command *c, const flag *f) {
    if (!f->kinds)
        return mw_is_among(mw_setting_named(f->field),
                           c->settings ? c->settings : &mw_question_type_of(c->question)->honours);
    for (const char *at = f->kinds; *at; at += strspn(at, " ")) {
        char kind[16];
        size_t length = strcspn(at, " ");
        snprintf(kind, sizeof kind, "%.*s", (int)length, at);
        if (is_kind(c, kind))
            return true;
        at += length;
    }
    return false;
}
