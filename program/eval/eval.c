/* Cuts users' files at random bytes, and measures each method against what really comes next. */
#include "eval.h"

#include "commits.h"
#include "input.h"
#include "methods.h"
#include "text/utf8.h"
#include "typing.h"

enum {
    /* Bytes before a cut. More would mostly add to the time, since the cut decides the measures. */
    LEAST_CONTEXT = 350,
    MOST_CONTEXT = 600,
    SHORTEST_FILE = 16,
    MAX_TOTAL_BYTES = 1 << 30
};
enum {
    BYTE_RIGHT,
    BITS,
    WORD_RIGHT,
    PASSES,
    ROWS,
    MEASURE_COUNT
};

static const char *const MEASURES[] = {"next_byte_right", "bits", "word_right", "passes", "rows"};
static const char *const METHODS[][2] = {{"as_it_stands", "Tokenize as it stands"},
                                         {"healing", "Heal the last token"},
                                         {"masking", "Back up and mask"},
                                         {"exact", "Exact"}};

typedef struct {
    double sum, squares;
} tally;

typedef struct {
    cli *c;
    MW_ARRAY(mw_bytes) files;
    size_t total;
    int64_t cuts, seed;
    mw_settings *settings;
    tally own[METHOD_COUNT][MEASURE_COUNT];
    tally gap[METHOD_COUNT][MEASURE_COUNT]; /* less exact's, cut by cut */
} evaluation;

static mw_status read_files(evaluation *e) {
    cli *c = e->c;
    if (!json_array_size(c->arguments))
        return mw_fail(&c->error, MW_ERROR_ARGUMENT, "eval needs text files to cut");
    for (size_t i = 0; i < json_array_size(c->arguments); i++) {
        const char *path = json_string_value(json_array_get(c->arguments, i));
        MW_ALLOCATED(MW_PUSH(&e->files, (mw_bytes){0}), &c->error);
        mw_bytes *file = &e->files.at[i];
        MW_TRY(read_text(path, MAX_TOTAL_BYTES - e->total, file, &c->error));
        if (file->count < SHORTEST_FILE)
            file->count = 0;
        e->total += file->count;
    }
    if (!e->total)
        return mw_fail(&c->error, MW_ERROR_FORMAT, "eval needs a file of at least %d bytes",
                       SHORTEST_FILE);
    return MW_OK;
}

static void choose_cut(const evaluation *e, uint64_t number, mw_text *prompt, mw_text *word) {
    uint64_t random = mw_mix(mw_mix(0, (uint64_t)e->seed), number);
    const mw_bytes *file = e->files.at;
    for (size_t at = random % e->total; at >= file->count; file++)
        at -= file->count;
    size_t least = MW_MIN(LEAST_CONTEXT, file->count / 2);
    size_t cut = least + mw_mix(random, 0) % (file->count - least), end = cut;
    size_t context = LEAST_CONTEXT + mw_mix(random, 1) % (MOST_CONTEXT - LEAST_CONTEXT + 1);
    size_t start = cut - MW_MIN(cut, context);
    while (start + 1 < cut && mw_is_continuation(file->at[start]))
        start++;
    while (end < file->count && !mw_is_word_byte((unsigned char)file->at[end]))
        end++;
    while (end < file->count && mw_is_word_byte((unsigned char)file->at[end]))
        end++;
    *prompt = (mw_text){file->at + start, cut - start};
    *word = (mw_text){file->at + cut, end - cut};
}

static void measure(const method_outcome *outcome, unsigned char truth, double *values) {
    double total = 0, best = 0;
    for (size_t i = 0; i < MW_COUNT(outcome->bytes); i++) {
        total += outcome->bytes[i];
        best = fmax(best, outcome->bytes[i]);
    }
    values[BYTE_RIGHT] = best > 0 && outcome->bytes[truth] == best;
    /* A byte that a method rules out costs 30 bits, so that one cut cannot decide the mean. */
    values[BITS] = fmin(-log2(outcome->bytes[truth] / total), 30);
    values[WORD_RIGHT] = outcome->word_right;
    values[PASSES] = (double)outcome->cost.passes;
    values[ROWS] = (double)outcome->cost.rows;
}

static void add(tally *t, double value) {
    t->sum += value;
    t->squares += value * value;
}

static mw_status try_cut(evaluation *e, uint64_t number) {
    mw_text prompt, word;
    double values[METHOD_COUNT][MEASURE_COUNT];
    choose_cut(e, number, &prompt, &word);
    for (int method = 0; method < METHOD_COUNT; method++) {
        method_outcome outcome;
        MW_TRY(method_try(mw_model_session(e->c->model), e->settings, method, prompt, word,
                          &outcome, &e->c->error));
        measure(&outcome, (unsigned char)*word.bytes, values[method]);
    }
    for (int method = 0; method < METHOD_COUNT; method++)
        for (int i = 0; i < MEASURE_COUNT; i++) {
            add(&e->own[method][i], values[method][i]);
            add(&e->gap[method][i], values[method][i] - values[EXACT][i]);
        }
    return MW_OK;
}

static double mean(const evaluation *e, tally t) {
    return t.sum / (double)e->cuts;
}

/* Half of the 95% interval, by the normal approximation. */
static double margin(const evaluation *e, tally t) {
    double n = (double)e->cuts;
    return 1.96 * sqrt(fmax(t.squares - t.sum * t.sum / n, 0) / (n - 1) / n);
}

static void print_rows(const evaluation *e, const tally (*table)[MEASURE_COUNT], int methods,
                       const char *title) {
    printf("| %-21s | Next byte right | Bits            | Word right      | Passes          | Rows "
           "           |\n",
           title);
    puts("|---|---|---|---|---|---|");
    for (int method = 0; method < methods; method++) {
        printf("| %-21s |", METHODS[method][1]);
        for (int i = 0; i < MEASURE_COUNT; i++) {
            tally t = table[method][i];
            if (i == BYTE_RIGHT || i == WORD_RIGHT)
                printf(" %5.1f%% ± %4.1f   |", 100 * mean(e, t), 100 * margin(e, t));
            else
                printf(" %6.3f ± %5.3f  |", mean(e, t), margin(e, t));
        }
        putchar('\n');
    }
    putchar('\n');
}

static mw_status report(const evaluation *e) {
    if (!cli_is_on(e->c, "json")) {
        print_rows(e, e->own, METHOD_COUNT, "Method");
        print_rows(e, e->gap, EXACT, "Less exact, by cut");
        printf("%lld cuts, seed %lld. Intervals are 95%%.\n", (long long)e->cuts,
               (long long)e->seed);
        return MW_OK;
    }
    for (int method = 0; method < METHOD_COUNT; method++) {
        json_t *row = json_pack("{sssIsI}", "method", METHODS[method][0], "cuts",
                                (json_int_t)e->cuts, "seed", (json_int_t)e->seed);
        for (int i = 0; i < MEASURE_COUNT; i++) {
            tally own = e->own[method][i], gap = e->gap[method][i];
            json_object_set_new(row, MEASURES[i],
                                json_pack("{sfsfsfsf}", "mean", mean(e, own), "margin",
                                          margin(e, own), "less_exact", mean(e, gap),
                                          "less_exact_margin", margin(e, gap)));
        }
        MW_TRY(print_json(row, &e->c->error));
    }
    return MW_OK;
}

static mw_status evaluate(evaluation *e) {
    cli *c = e->c;
    MW_ALLOCATED(e->settings, &c->error);
    MW_TRY(
        api_get_whole(c->fields, "cuts", cli_is_on(c, "typing") ? 1 : 2, 1e7, &e->cuts, &c->error));
    MW_TRY(api_get_whole(c->fields, "seed", 0, 0x1p53, &e->seed, &c->error));
    MW_TRY(read_files(e));
    MW_TRY(cli_open_model(c));
    MW_TRY(api_read_settings(c->fields, mw_model_vocab(c->model), e->settings, &c->error));
    if (cli_is_on(c, "typing"))
        return run_typists(c, e->files.at, e->files.count, e->settings);
    for (uint64_t cut = 0; cut < (uint64_t)e->cuts; cut++) {
        progress_show(&c->bar, "cutting", cut, (uint64_t)e->cuts);
        MW_TRY(try_cut(e, cut));
    }
    progress_end(&c->bar);
    return report(e);
}

static mw_status check_flags(cli *c) {
    bool types = cli_is_on(c, "typing") || cli_text(c, "commits");
    if (cli_is_on(c, "keep_time") && (!types || cli_text(c, "project") || cli_is_on(c, "endings")))
        return mw_fail(&c->error, MW_ERROR_ARGUMENT,
                       "--keep-time needs --typing, and takes a project only through --commits");
    if (api_get(c->fields, "min_confidence") && !cli_text(c, "commits") &&
        !cli_is_on(c, "keep_time"))
        return mw_fail(&c->error, MW_ERROR_ARGUMENT,
                       "--min-confidence needs --commits or --keep-time");
    if (cli_is_on(c, "endings") && !cli_text(c, "commits"))
        return mw_fail(&c->error, MW_ERROR_ARGUMENT, "--endings needs --commits");
    return MW_OK;
}

mw_status run_eval(cli *c) {
    MW_TRY(check_flags(c));
    if (cli_text(c, "commits") || cli_text(c, "edits")) {
        if (json_array_size(c->arguments) || cli_text(c, "project") ||
            (cli_text(c, "commits") && cli_text(c, "edits")))
            return mw_fail(
                &c->error, MW_ERROR_ARGUMENT,
                "give only one of files, --commits and --edits; a repository is its own project");
        return cli_text(c, "edits") ? replay_edits(c) : type_commits(c);
    }
    if (cli_is_on(c, "list") || (cli_text(c, "project") && !cli_is_on(c, "typing")))
        return mw_fail(&c->error, MW_ERROR_ARGUMENT,
                       "--list needs --commits or --edits, and --project needs --typing");
    evaluation e = {.c = c, .cuts = 200, .seed = 1, .settings = mw_settings_new()};
    mw_status status = evaluate(&e);
    for (size_t i = 0; i < e.files.count; i++)
        free(e.files.at[i].at);
    free(e.files.at);
    mw_settings_free(e.settings);
    return status;
}
