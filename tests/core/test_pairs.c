/* Every pair of rules and settings, on random tables, against enumeration of their definitions. */
#include "tally.h"

#include "pattern.h"

enum {
    BIAS = 1,
    PENALTY = 2,
    TEMPERATURE = 4,
    TOP_K = 8,
    BAN = 16,
    DISFAVOUR = 32,
    FAVOUR = 64,
    STOP = 128,
    MIN_TOKENS = 256,
    END_TOKEN = 512,
    PATTERN = 1024,
    EXACT_PATTERN = 2048,
    CHOICES = 4096,

    MAX_TOKENS = 3
};

typedef struct {
    table t;
    unsigned has;
    const char *prompt, *banned, *disfavoured;
} recipe;

/* A text in the making. It starts with the prompt. */
typedef struct {
    mw_token path[8];
    size_t length, steps, typed;
    char text[32];
    bool has_ended;
    double weight;
} draft;

typedef MW_ARRAY(draft) drafts;

/* [ac][ab][ab]+, which forces nothing. */
static bool fits_pattern(const char *text, bool whole) {
    size_t length = strlen(text);
    return (!whole || length >= 3) &&
           (!length || (strchr("ac", *text) && strspn(text + 1, "ab") == length - 1));
}

static bool is_tempered(const recipe *r) {
    return r->has & (TEMPERATURE | TOP_K);
}

static mw_settings *settings_of(const recipe *r) {
    static pattern p = {fits_pattern};
    char text[400];
    snprintf(text, sizeof text,
             WHOLE_TAIL "seed=1 match=0 penalize_prompt=0 max_tokens=%d temperature=%g top_k=%d "
                        "presence_penalty=%d min_tokens=%d exact_rules=%d %s %s %s",
             r->has & CHOICES ? 8 : MAX_TOKENS, r->has & TEMPERATURE ? 0.6 : 1,
             r->has & TOP_K ? 3 : 0, r->has & PENALTY ? 2 : 0, r->has & MIN_TOKENS ? MAX_TOKENS : 0,
             (r->has & EXACT_PATTERN) != 0, r->has & FAVOUR ? "phrase=c:1.2" : "",
             r->has & STOP ? "stop=bb" : "",
             r->has & CHOICES ? "choices=a. choices=ab. choices=ba. choices=bb. choices=ca." : "");
    mw_settings *s = settings_from(text);
    if (r->has & BIAS)
        mw_settings_add_bias(s, &(mw_token){table_id(&r->t, "b")}, 1, 1.5, NULL);
    if (r->has & BAN)
        mw_settings_add_ban(s, r->banned, strlen(r->banned), NULL);
    if (r->has & DISFAVOUR)
        mw_settings_add_phrase_bias(s, r->disfavoured, strlen(r->disfavoured), -1.5, NULL);
    if (r->has & END_TOKEN)
        mw_settings_add_end_token(s, table_id(&r->t, "ab"), NULL);
    if (r->has & (PATTERN | EXACT_PATTERN))
        mw_settings_set_recognizer(s, &(mw_recognizer[]){pattern_recognizer(&p)}[0], NULL);
    return s;
}

/* ---- One token ---- */

static bool is_end(const recipe *r, mw_token id) {
    return id == TABLE_EOS || (r->has & END_TOKEN && id == table_id(&r->t, "ab"));
}

static bool is_typed(const recipe *r, const draft *d, mw_token id) {
    return id != TABLE_EOS && r->t.pieces[id].length == d->typed;
}

static draft with_token(const recipe *r, draft d, mw_token id) {
    mw_piece piece = r->t.pieces[id];
    d.steps += !is_typed(r, &d, id);
    if (id != TABLE_EOS)
        strncat(d.text, piece.bytes + d.typed, piece.length - d.typed);
    d.path[d.length++] = id;
    d.typed = 0;
    return d;
}

static bool may_end(const recipe *r, const draft *d) {
    return (!(r->has & MIN_TOKENS) || d->steps >= MAX_TOKENS) &&
           (!(r->has & (PATTERN | EXACT_PATTERN)) ||
            fits_pattern(d->text + strlen(r->prompt), true));
}

/* Whether the token adds its bytes to the text. Any other would end it. */
static bool goes_on(const recipe *r, const draft *d, mw_token id) {
    return is_typed(r, d, id) ||
           (!is_end(r, id) &&
            (!(r->has & (PATTERN | EXACT_PATTERN)) ||
             fits_pattern(with_token(r, *d, id).text + strlen(r->prompt), false)));
}

/* The model's log-probabilities, with the bias and the penalty. Typed text is left alone. */
static void edited_row(const recipe *r, const draft *d, double *row) {
    table_logprobs(&r->t, d->path, d->length, row);
    for (mw_token id = 0; id < (mw_token)r->t.size; id++) {
        bool was_seen = false;
        for (size_t i = d->length - d->steps; i < d->length; i++)
            was_seen |= d->path[i] == id;
        if (d->typed && *r->t.pieces[id].bytes != *r->prompt)
            row[id] = -INFINITY;
        if (is_typed(r, d, id))
            continue;
        row[id] += r->has & BIAS && id == table_id(&r->t, "b") ? 1.5 : 0;
        row[id] -= r->has & PENALTY && was_seen ? 2 : 0;
        if (r->has & MIN_TOKENS && d->steps < MAX_TOKENS && is_end(r, id))
            row[id] = -INFINITY;
    }
}

/* Of the matches that end after the first `old` bytes. */
static double phrase_factor(const recipe *r, const char *text, size_t old) {
    double factor = 0;
    for (const char *at = text; *at; at++) {
        size_t start = (size_t)(at - text);
        if (r->has & BAN && strstr(at, r->banned) == at && start + strlen(r->banned) > old)
            factor = -INFINITY;
        if (r->has & DISFAVOUR && strstr(at, r->disfavoured) == at &&
            start + strlen(r->disfavoured) > old)
            factor -= 1.5;
    }
    return factor;
}

/* Gives the draft after the token, and the log factor that phrases put on it. */
static draft take(const recipe *r, const draft *d, mw_token id, double *factor) {
    draft next = goes_on(r, d, id) ? with_token(r, *d, id) : *d;
    char *stop = r->has & STOP ? strstr(next.text + strlen(r->prompt), "bb") : NULL;
    if (stop)
        stop[2] = '\0';
    *factor = phrase_factor(r, next.text, strlen(d->text));
    if (stop)
        *stop = '\0';
    next.has_ended = stop || !goes_on(r, d, id) || next.steps == MAX_TOKENS;
    return next;
}

/* ---- One row ---- */

static void filter(const recipe *r, double *row, bool tempers) {
    mw_settings *settings = tempers ? settings_of(r) : settings_from("temperature=1");
    filter_by_sorting(settings, row, r->t.size);
    mw_settings_free(settings);
    for (size_t id = 0; id < r->t.size; id++)
        row[id] = log(row[id]);
}

/* Under a pattern, ending is one candidate. */
static void merge_endings(const recipe *r, const draft *d, double *row) {
    for (mw_token id = TABLE_EOS + 1; id < (mw_token)r->t.size; id++)
        if (!goes_on(r, d, id)) {
            row[TABLE_EOS] = mw_log_add(row[TABLE_EOS], row[id]);
            row[id] = -INFINITY;
        }
}

/* A phrase of one byte is part of the row, and so comes before the temperature. */
static bool phrases_edit_rows(const recipe *r) {
    return is_tempered(r) && !(r->has & EXACT_PATTERN);
}

/* The log-probabilities with which a token is first drawn. exact_rules tempers before any rule. */
static void proposal(const recipe *r, const draft *d, double *row) {
    bool is_exact = r->has & EXACT_PATTERN;
    edited_row(r, d, row);
    if (is_exact)
        filter(r, row, true);
    for (mw_token id = TABLE_EOS; id < (mw_token)r->t.size; id++) {
        double factor = 0;
        take(r, d, id, &factor);
        row[id] += phrases_edit_rows(r) ? factor : 0;
        if (!goes_on(r, d, id) && !may_end(r, d) && !is_exact)
            row[id] = -INFINITY;
        if (r->has & FAVOUR && goes_on(r, d, id) && *r->t.pieces[id].bytes == 'c')
            row[id] += 1.2;
    }
    if (r->has & PATTERN && may_end(r, d))
        merge_endings(r, d, row);
    filter(r, row, !is_exact);
}

/* ---- Whole texts ---- */

static bool is_checkpoint(const recipe *r, const draft *d) {
    char last = d->text[MW_MAX(strlen(d->text), 1) - 1];
    return d->steps && !(r->has & EXACT_PATTERN) &&
           !(r->has & BAN && r->banned[1] && last == *r->banned) &&
           !(r->has & DISFAVOUR && r->disfavoured[1] && last == *r->disfavoured);
}

static void go_to_checkpoints(const recipe *r, const draft *d, drafts *found) {
    double row[TABLE_TOKENS], factor = 0;
    proposal(r, d, row);
    for (mw_token id = TABLE_EOS; id < (mw_token)r->t.size; id++) {
        if (row[id] == -INFINITY || (!goes_on(r, d, id) && !may_end(r, d)))
            continue;
        draft next = take(r, d, id, &factor);
        next.weight *= exp(row[id] + (phrases_edit_rows(r) ? 0 : factor));
        if (next.has_ended || is_checkpoint(r, &next))
            assert_true(MW_PUSH(found, next));
        else
            go_to_checkpoints(r, &next, found);
    }
}

/* The text up to the next checkpoint is drawn given the rules, and then it stays. */
static void weigh_texts(const recipe *r, draft d, tally *all) {
    drafts found = {0};
    double total = 0;
    go_to_checkpoints(r, &d, &found);
    for (size_t i = 0; i < found.count; i++)
        total += found.at[i].weight;
    for (draft *next = found.at; next < found.at + found.count; next++) {
        next->weight *= d.weight / total;
        if (next->has_ended)
            all->weights[bin_of(all, next->text + strlen(r->prompt))] += next->weight;
        else if (next->weight)
            weigh_texts(r, *next, all);
    }
    free(found.at);
}

/* ---- Choices ---- */

/* Bias and penalties multiply a spelling's weight, and nothing is normalized on the way. A token
 * that spells a part of a choice is no end token. */
static double spellings_of(const recipe *r, const draft *d, const char *text) {
    double row[TABLE_TOKENS], weight = 0;
    recipe endless = *r;
    endless.has &= ~(unsigned)MIN_TOKENS;
    edited_row(&endless, d, row);
    for (mw_token id = TABLE_EOS + 1; id < (mw_token)r->t.size; id++) {
        draft next = with_token(r, *d, id);
        if (row[id] > -INFINITY && !strncmp(next.text, text, strlen(next.text)))
            weight += exp(row[id]) * (strcmp(next.text, text) ? spellings_of(r, &next, text) : 1);
    }
    return weight;
}

static void weigh_choices(const recipe *r, draft start, tally *all) {
    static const char *const choices[] = {"a.", "ab.", "ba.", "bb.", "ca."};
    double row[TABLE_TOKENS];
    for (size_t i = 0; i < r->t.size; i++)
        row[i] = -INFINITY;
    for (size_t i = 0; i < MW_COUNT(choices); i++) {
        char text[16];
        snprintf(text, sizeof text, "%s%s", r->prompt, choices[i]);
        row[i] = log(spellings_of(r, &start, text)) + phrase_factor(r, text, strlen(r->prompt)) +
                 (r->has & FAVOUR && strchr(text, 'c') ? 1.2 : 0);
    }
    filter(r, row, true);
    for (size_t i = 0; i < MW_COUNT(choices); i++)
        all->weights[bin_of(all, r->has & STOP && i == 3 ? "" : choices[i])] = exp(row[i]);
}

/* ---- The tests ---- */

/* Whether draws under the first set of features fit the truth for the second. */
static bool fits(unsigned drawn, unsigned expected, const char *prompt) {
    recipe r = {{.tokens = "a|b|c|ab|bb|ca|aa|.", .seed = expected, .adds_bos = true},
                expected,
                .prompt = prompt};
    r.banned = phrases_edit_rows(&r) ? "c" : "ba";
    r.disfavoured = phrases_edit_rows(&r) ? "a" : "ab";
    draft start = {{TABLE_BOS}, 1, .typed = strlen(prompt), .weight = 1};
    snprintf(start.text, sizeof start.text, "%s", prompt);
    tally *all = calloc(1, sizeof *all);
    open_table(&r.t);
    (expected & CHOICES ? weigh_choices : weigh_texts)(&r, start, all);
    r.has = drawn;
    bool fit = draws_fit(&r.t, prompt, settings_of(&r), all);
    table_close(&r.t);
    return fit;
}

/* A pattern, an exact pattern and choices exclude each other. */
static bool may_go_together(unsigned first, unsigned second) {
    return first == second || MW_MIN(first, second) < PATTERN;
}

/* Going back over a tempered row of covers has no closed form, so those four pairs are tried only
 * after a prompt that is not cut. */
static bool has_definition(unsigned both, bool is_cut) {
    return !is_cut || !(both & (TEMPERATURE | TOP_K)) || !(both & (BAN | DISFAVOUR));
}

TEST(every_pair_draws_by_its_definition) {
    const size_t features = 13, pairs = features * (features + 1) / 2 - 3;
    size_t tried = 0, undefined = 0, failures = 0;
    assert_int_equal(CHOICES, 1U << (features - 1));
    for (unsigned first = 1; first <= CHOICES; first *= 2)
        for (unsigned second = 1; second <= first; second *= 2)
            for (size_t is_cut = 0; is_cut < 2 && may_go_together(first, second); is_cut++) {
                const char *prompt = is_cut ? "a" : "";
                if (!has_definition(first | second, is_cut)) {
                    undefined++;
                    continue;
                }
                tried++;
                if (fits(first | second, first | second, prompt))
                    continue;
                failures++;
                print_error("%u with %u, after '%s'\n", first, second, prompt);
            }
    assert_int_equal(failures, 0);
    assert_int_equal(undefined, 4);
    assert_int_equal(tried, 2 * pairs - 4);
}

TEST(the_check_notices_any_one_that_is_left_out) {
    for (unsigned feature = 1; feature <= EXACT_PATTERN; feature *= 2)
        if (fits(feature == EXACT_PATTERN ? PATTERN : 0, feature, ""))
            fail_msg("%u makes no difference", feature);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_pair_draws_by_its_definition),
        cmocka_unit_test(the_check_notices_any_one_that_is_left_out),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
