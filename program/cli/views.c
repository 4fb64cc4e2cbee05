#include "views.h"

#include <unistd.h>

enum {
    LABEL_ROOM = 96,
    LABEL_COLUMNS = 14,
    BAR_COLUMNS = 40
};

static void print_bar(const char *label, size_t length, bool quoted, double probability) {
    char text[LABEL_ROOM];
    const char *quote = quoted ? "\"" : "";
    int width = escape_text(label, length, text, sizeof text) + 2 * (int)strlen(quote);
    printf("%s%s%s%*s %6.2f%% ", quote, text, quote, MW_MAX(LABEL_COLUMNS - width, 0), "",
           100 * probability);
    set_style("0;36");
    for (long i = lround(probability * BAR_COLUMNS); i > 0; i--)
        fputs("█", stdout);
    set_style("0");
    putchar('\n');
}

static void show_byte(size_t byte, double probability) {
    if (byte < 256)
        print_bar(&(char){(char)byte}, 1, true, probability);
    else
        print_bar("end", strlen("end"), false, probability);
}

static void show_token(const mw_vocab *vocab, mw_token id, double probability) {
    mw_piece piece = mw_vocab_piece(vocab, id);
    printf("%6d ", id);
    print_bar(piece.bytes, piece.length, true, probability);
}

void show_next(const cli *c, const api_call *call, const mw_result *result) {
    const size_t usual_bytes = 10;
    bool shows_tokens = call->question == MW_NEXT_TOKEN;
    size_t count = (size_t)call->settings->count, best = SIZE_MAX;
    if (!shows_tokens && !MW_WAS_SET(call->settings, count))
        count = usual_bytes;
    for (size_t i = 0; i < count; i++) {
        best = api_next_likeliest(result, best);
        if (best == SIZE_MAX)
            return;
        if (shows_tokens)
            show_token(mw_model_vocab(c->model), (mw_token)best, result->probabilities[best]);
        else
            show_byte(best, result->probabilities[best]);
    }
}

/* The more surprising a part, the warmer its colour. */
static void show_parts(const mw_result *result) {
    static const char *const styles[] = {"0;32", "0", "0;33", "1;31", "1;7;31"};
    const double nats_a_style = 3;
    size_t last = MW_COUNT(styles) - 1;
    for (size_t i = 0; i < result->suggestion_count; i++) {
        char text[LABEL_ROOM];
        double surprisal = fmax(-result->logprobs[i], 0);
        escape_text(result->suggestions[i].text, result->suggestions[i].length, text, sizeof text);
        set_style(styles[(size_t)fmin(surprisal / nats_a_style, (double)last)]);
        printf("%9.3f  \"%s\"", result->logprobs[i], text);
        set_style("0");
        putchar('\n');
    }
}

void show_score(const cli *c, const api_call *call, const mw_result *result) {
    (void)c;
    show_parts(result);
    size_t bytes = call->continuation.count;
    printf("%.6f nats over %zu bytes, %.4f bits per byte\n", result->logprob, bytes,
           bytes ? -result->logprob / log(2) / (double)bytes : 0);
}

void show_suggestions(const cli *c, const api_call *call, const mw_result *result) {
    (void)c, (void)call;
    for (size_t i = 0; i < result->suggestion_count; i++)
        print_bar(result->suggestions[i].text, result->suggestions[i].length, true,
                  result->suggestions[i].probability);
    puts(result->proven ? "The ranking is proven."
                        : "The ranking is not proven: the budget ran out.");
}

void show_choices(const cli *c, const api_call *call, const mw_result *result) {
    if (MW_WAS_SET(call->settings, count)) {
        show_suggestions(c, call, result);
        return;
    }
    for (size_t i = 0; i < result->suggestion_count; i++)
        print_bar(result->suggestions[i].text, result->suggestions[i].length, true,
                  result->suggestions[i].probability);
}

static void show_masking(const mw_result *result) {
    puts("\n    exact    masked");
    for (size_t i = 0; i < result->suggestion_count; i++) {
        char text[LABEL_ROOM];
        escape_text(result->suggestions[i].text, result->suggestions[i].length, text, sizeof text);
        printf("%8.3f%% %8.3f%%  \"%s\"\n", 100 * result->suggestions[i].probability,
               100 * result->masked[i], text);
    }
}

/* A cover shows the cursor as a bar, and the trunk shows its last tokens. */
static void branch_label(const mw_vocab *vocab, const mw_result *result, size_t index,
                         char *label) {
    mw_branch branch = result->branches[index];
    size_t first = result->trunk_length - MW_MIN(result->trunk_length, 4);
    *label = '\0';
    for (size_t i = first; index == 0 && i < result->trunk_length; i++) {
        mw_piece piece = mw_vocab_piece(vocab, result->prompt[i]);
        escape_text(piece.bytes, piece.length, label + strlen(label), LABEL_ROOM / 4);
    }
    if (index == 0)
        return;
    mw_piece piece = mw_vocab_piece(vocab, branch.token);
    escape_text(piece.bytes, branch.typed, label, LABEL_ROOM / 2);
    char *end = label + strlen(label);
    if (branch.cover) {
        *end++ = '|';
        escape_text(piece.bytes + branch.typed, piece.length - branch.typed, end, LABEL_ROOM / 2);
    }
}

static bool is_drawn(const mw_result *result, size_t index) {
    return result->branches[index].opened || result->branches[index].cover;
}

/* The sibling that comes next by share; 0 if none. `after` is 0 for the first. */
static size_t next_child(const mw_result *result, size_t parent, size_t after) {
    const mw_branch *all = result->branches;
    size_t best = 0;
    for (size_t i = parent + 1; i < result->branch_count; i++) {
        bool later = !after || all[i].share < all[after].share ||
                     (all[i].share == all[after].share && i > after);
        if (all[i].parent == parent && is_drawn(result, i) && later &&
            (!best || all[i].share > all[best].share))
            best = i;
    }
    return best;
}

static void show_subtree(const mw_vocab *vocab, const mw_result *result, size_t parent,
                         const char *indent) {
    for (size_t i = next_child(result, parent, 0), next; i; i = next) {
        char label[LABEL_ROOM], deeper[512];
        next = next_child(result, parent, i);
        branch_label(vocab, result, i, label);
        printf("%s%s", indent, next ? "├─ " : "└─ ");
        set_style(result->branches[i].cover ? "1;36" : "0");
        printf("\"%s\"", label);
        set_style("0");
        printf("  %.2f%%  weight %.3g\n", 100 * result->branches[i].share,
               exp(result->branches[i].logprob));
        if (snprintf(deeper, sizeof deeper, "%s%s", indent, next ? "│  " : "   ") <
            (int)sizeof deeper)
            show_subtree(vocab, result, i, deeper);
    }
}

static void show_tree(const mw_vocab *vocab, const mw_result *result) {
    char trunk[LABEL_ROOM], tail[LABEL_ROOM];
    branch_label(vocab, result, 0, trunk);
    escape_text(result->tail, result->tail_length, tail, sizeof tail);
    printf("trunk %s\"%s\" (%zu tokens), tail \"%s\"\n", result->trunk_length > 4 ? "..." : "",
           trunk, result->trunk_length, tail);
    show_subtree(vocab, result, 0, "");
    printf("unexplored %.2g\n", result->unexplored);
    if (result->masked)
        show_masking(result);
}

static void show_graphviz(const mw_vocab *vocab, const mw_result *result) {
    puts("digraph search {\n  rankdir=LR;\n  node [fontname=monospace];");
    for (size_t i = 0; i < result->branch_count; i++) {
        mw_branch branch = result->branches[i];
        char label[LABEL_ROOM];
        if (!is_drawn(result, i))
            continue;
        branch_label(vocab, result, i, label);
        printf("  n%zu [shape=%s, label=\"'", i, branch.cover ? "box" : "ellipse");
        for (const char *c = label; *c; c++)
            if (*c == '&')
                fputs("&amp;", stdout);
            else
                printf("%s%c", *c == '\\' || *c == '"' ? "\\" : "", *c);
        printf("'\\n%.2f%%\"];\n", 100 * branch.share);
        if (i)
            printf("  n%zu -> n%zu [label=\"%.3g\", penwidth=%.2f];\n", branch.parent, i,
                   exp(branch.logprob), 1 + 4 * branch.share);
    }
    puts("}");
}

void show_search(const cli *c, const api_call *call, const mw_result *result) {
    (void)call;
    if (cli_is_on(c, "dot"))
        show_graphviz(mw_model_vocab(c->model), result);
    else
        show_tree(mw_model_vocab(c->model), result);
}

/* ---- inline ---- */

void show_inline(const cli *c, const api_call *call, const mw_result *result) {
    (void)c;
    bool lists = api_wants_alternatives(call);
    for (size_t i = 0; lists && i < result->suggestion_count; i++) {
        char text[512];
        escape_text(result->suggestions[i].text, result->suggestions[i].length, text, sizeof text);
        printf("%5.1f%%  %s\n", 100 * result->suggestions[i].probability, text);
    }
    if (lists)
        return;
    print_text(result->text, result->text_length);
    if (!isatty(STDOUT_FILENO))
        return;
    set_style("2");
    if (result->text_length)
        printf("  (%.0f%% sure)\n", 100 * result->confidence);
    else
        printf("(nothing to suggest: %s)\n", api_finish_cause(result->finish));
    set_style("0");
}
