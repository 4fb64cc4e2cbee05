/* Completions on random tables, against the distributions that the docs define. */
#include "check.h"

#include <stdio.h>

#include "sample/random.h"

enum {
    DRAWS = 4000,
    BINS = TABLE_TOKENS * 8
};

static const mw_token BOS = TABLE_BOS;

/* What edits a row here: a bias on one token, and a presence penalty. */
typedef struct {
    const char *settings;
    double bias;
} recipe;

static double edit(const mw_settings *settings, double bias, const mw_token *path, size_t length,
                   mw_token id) {
    bool seen = false;
    for (size_t i = 0; i < length; i++)
        seen |= path[i] == id;
    return (id == 8 ? bias : 0) - seen * mw_settings_get(settings, "presence_penalty");
}

/* The covers with their raw weights, each as an outcome that ends there. */
static outcomes covers_of(const outcomes *truth) {
    outcomes covers = {0};
    for (const outcome *o = truth->all.at; o < truth->all.at + truth->all.count; o++) {
        outcome *last = covers.all.count ? &covers.all.at[covers.all.count - 1] : NULL;
        if (last && !memcmp(last->path, o->path, o->cover * sizeof(mw_token)))
            last->probability += o->probability;
        else
            assert_true(MW_PUSH(&covers.all, *o));
    }
    return covers;
}

static size_t typed_bytes(const table *t, const outcome *cover, const char *prompt) {
    size_t typed = strlen(prompt);
    for (size_t i = 1; i + 1 < cover->cover; i++)
        typed -= t->pieces[cover->path[i]].length;
    return typed;
}

/* The first token that adds a byte, binned by its id and by how much of it was typed. */
static void expect_first_step(const table *t, const char *prompt, const mw_settings *settings,
                              double bias, double *expected) {
    outcomes truth = enumerate(t, &BOS, 1, prompt), covers = covers_of(&truth);
    double weights[1024], row[TABLE_TOKENS];
    assert_true(covers.all.count <= MW_COUNT(weights));
    for (size_t i = 0; i < covers.all.count; i++) {
        const outcome *c = &covers.all.at[i];
        mw_token last = c->path[c->cover - 1];
        bool passes = t->pieces[last].length > typed_bytes(t, c, prompt);
        weights[i] =
            log(c->probability) + (passes ? edit(settings, bias, c->path, c->cover - 1, last) : 0);
    }
    filter_by_sorting(settings, weights, covers.all.count);
    for (size_t i = 0; i < covers.all.count; i++) {
        const outcome *c = &covers.all.at[i];
        size_t last = (size_t)c->path[c->cover - 1], typed = typed_bytes(t, c, prompt);
        if (t->pieces[last].length > typed) {
            expected[last * 8 + typed] += weights[i];
            continue;
        }
        table_logprobs(t, c->path, c->cover, row);
        for (mw_token id = 0; id < (mw_token)t->size; id++)
            row[id] += edit(settings, bias, c->path, c->cover, id);
        filter_by_sorting(settings, row, t->size);
        for (size_t id = 0; id < t->size; id++)
            expected[id * 8] += weights[i] * row[id];
    }
    free(truth.all.at);
    free(covers.all.at);
}

static bool draws_as_defined(uint64_t seed, recipe how) {
    table t = {.ends_at = 5, .adds_bos = true};
    char prompt[8], text[256];
    double expected[BINS] = {0}, counts[BINS] = {0};
    table_randomize(&t, seed);
    table_random_text(seed, 3 + seed % 2, prompt);
    open_table(&t);
    snprintf(text, sizeof text, WHOLE_TAIL "seed=1 max_tokens=1 temperature=1 %s", how.settings);
    mw_settings *settings = settings_from(text);
    if (how.bias)
        mw_settings_add_bias(settings, &(mw_token){8}, 1, how.bias, NULL);
    expect_first_step(&t, prompt, settings, how.bias, expected);
    mw_request request = mw_request_for(MW_COMPLETE, prompt);
    for (request.settings = settings; request.sample < DRAWS; request.sample++) {
        mw_job *job = run_request(&t, &request);
        mw_choice first = mw_job_result(job)->steps[0].choice;
        counts[(size_t)first.token * 8 + first.typed]++;
        mw_job_free(job);
    }
    mw_settings_free(settings);
    table_close(&t);
    return passes_chi_square(expected, counts, BINS);
}

TEST(settings_act_on_covers_as_defined) {
    static const recipe recipes[] = {{"", 0},
                                     {"temperature=0.5", 0},
                                     {"temperature=1.7", 0},
                                     {"temperature=0", 0},
                                     {"temperature=0", 3},
                                     {"top_k=3", 0},
                                     {"top_p=0.7", 0},
                                     {"min_p=0.3", 0},
                                     {"temperature=0.6 top_k=5 top_p=0.9 min_p=0.1", 0},
                                     {"temperature=0.5 top_p=0.7 temperature_last=1", 0},
                                     {"typical_p=0.6", 0},
                                     {"epsilon_cutoff=0.05", 0},
                                     {"eta_cutoff=0.1", 0},
                                     {"", 2.5},
                                     {"", -INFINITY},
                                     {"temperature=0.7 top_k=4", 3},
                                     {"presence_penalty=1.5", 0},
                                     {"presence_penalty=-1.5 top_p=0.8", 0}};
    for (size_t i = 0; i < MW_COUNT(recipes); i++)
        for (uint64_t seed = 4 * i; seed < 4 * i + 4; seed++)
            if (!draws_as_defined(seed, recipes[i]))
                fail_msg("'%s' with bias %g, on table %d", recipes[i].settings, recipes[i].bias,
                         (int)seed);
}

/* One draw from the library's own tree: among the trunk's children, or among all covers. */
static const mw_branch *draw_from(const mw_result *tree, bool all_covers, mw_random *random) {
    const mw_branch *best = NULL;
    double earliest = INFINITY;
    for (const mw_branch *b = tree->branches + 1; b < tree->branches + tree->branch_count; b++) {
        double time = -log(mw_uniform(random)) / exp(b->logprob);
        if ((all_covers ? b->cover : b->parent == 0) && time <= earliest) {
            earliest = time;
            best = b;
        }
    }
    return best;
}

/* The tempting way: draw among `cat` and the node `c`; on hitting `c`, open it and draw again. */
static bool shortcut_draws_cat(table *t, mw_random *random) {
    mw_job *job = ask(t, MW_EXPLAIN, "ca", WHOLE_TAIL);
    const mw_branch *drawn = draw_from(mw_job_result(job), false, random);
    if (drawn && !drawn->cover)
        drawn = draw_from(mw_job_result(job), true, random);
    bool is_cat = drawn && drawn->token == table_id(t, "cat");
    mw_job_free(job);
    return is_cat;
}

TEST(the_race_passes_where_the_shortcut_fails) {
    const rule rules[] = {{"", "c=0.5|cat=0.1|cow=0.4"}, {"c", "ar=0.4|up=0.6"}, {0}};
    table t = {.tokens = "c|a|cat|cow|ar|up", .rules = rules};
    open_table(&t);
    double expected[] = {2.0 / 3, 1.0 / 3}, race[2] = {0}, shortcut[2] = {0};
    mw_request request = mw_request_for(MW_COMPLETE, "ca");
    for (mw_random random = {1, 0}; request.sample < DRAWS; request.sample++) {
        mw_job *job = run_with(&t, request, "temperature=1 seed=2");
        race[mw_job_result(job)->text[0] == 't']++;
        shortcut[shortcut_draws_cat(&t, &random)]++;
        mw_job_free(job);
    }
    assert_true(passes_chi_square(expected, race, 2));
    assert_false(passes_chi_square(expected, shortcut, 2));
    double counted_twice = 1.0 / 6 + 5.0 / 6 / 3;
    assert_true(passes_chi_square((double[]){1 - counted_twice, counted_twice}, shortcut, 2));
    table_close(&t);
}

TEST(guessing_and_caching_never_change_a_seeded_answer) {
    static const char *const recipes[] = {
        "temperature=1 seed=5", "temperature=0.7 top_p=0.8 seed=5 tail_bytes=inf budget=3",
        "temperature=1.5 seed=5 tolerance=0.2 tail_bytes=inf ban=ab"};
    size_t rows[3] = {0};
    for (uint64_t seed = 0; seed < 150; seed++) {
        char prompt[16], first[512] = "";
        table_random_text(seed, 9, prompt);
        for (size_t kind = 0; kind < 3; kind++) {
            table t = {.engine.pass_cost = (double[]){0.5, 2, 32}[kind]};
            table_randomize(&t, seed);
            open_table(&t);
            for (int again = 0; again < 2; again++) {
                mw_job *job = ask(&t, MW_COMPLETE, prompt, recipes[seed % 3]);
                if (!kind && !again)
                    snprintf(first, sizeof first, "%s", mw_job_result(job)->text);
                assert_string_equal(mw_job_result(job)->text, first);
                mw_job_free(job);
            }
            rows[kind] += t.rows;
            table_close(&t);
        }
    }
    assert_true(rows[0] < rows[1] && rows[0] < rows[2]);
}

/* ---- Bans ---- */

static const char BAN[] = "aba";

/* The token counts at which an outcome is at a checkpoint, as bits; and whether it is banned after
 * the last. */
static uint32_t checkpoints_of(const table *t, const outcome *o, size_t cursor, bool *banned) {
    char text[64] = "";
    uint32_t marks = 1;
    *banned = false;
    for (size_t i = 1, length = 0; i + 1 < o->length && !*banned; i++) {
        memcpy(text + length, t->pieces[o->path[i]].bytes, t->pieces[o->path[i]].length);
        length += t->pieces[o->path[i]].length;
        *banned = length > cursor && strstr(text + cursor - 2, BAN);
        bool partly = text[length - 1] == 'a' || (length > 1 && !strcmp(text + length - 2, "ab"));
        marks |= (uint32_t)(length > cursor && !*banned && !partly) << (i + 1);
    }
    return marks;
}

static double share_not_banned(const table *t, const outcomes *truth, const outcome *from,
                               size_t count, size_t cursor) {
    double all = 0, lost = 0;
    for (const outcome *o = truth->all.at; o < truth->all.at + truth->all.count; o++) {
        bool banned;
        if (memcmp(o->path, from->path, count * sizeof(mw_token)) != 0)
            continue;
        all += o->probability;
        lost += checkpoints_of(t, o, cursor, &banned) >> count == 1 && banned ? o->probability : 0;
    }
    return 1 - lost / all;
}

static size_t text_bin(const char *text) {
    uint64_t hash = 0;
    for (; *text; text++)
        hash = mw_mix(hash, (uint64_t)*text);
    return hash % BINS;
}

TEST(bans_condition_up_to_the_next_checkpoint) {
    static const char *const prompts[] = {"ba", "ab", "bb", "aba"};
    for (uint64_t seed = 0; seed < 8; seed++) {
        const char *prompt = prompts[seed % 4];
        table t = {.tokens = "a|b|ab|ba|aba|bb",
                   .seed = seed,
                   .ends_at = strlen(prompt) + 4,
                   .adds_bos = true};
        open_table(&t);
        outcomes truth = enumerate(&t, &BOS, 1, prompt);
        double expected[BINS] = {0}, counts[BINS] = {0};
        for (const outcome *o = truth.all.at; o < truth.all.at + truth.all.count; o++) {
            bool banned;
            uint32_t marks = checkpoints_of(&t, o, strlen(prompt), &banned);
            double p = banned ? 0 : o->probability / truth.total;
            for (size_t count = 0; p && marks >> count; count++)
                p /=
                    marks >> count & 1 ? share_not_banned(&t, &truth, o, count, strlen(prompt)) : 1;
            expected[text_bin(o->text)] += p;
        }
        mw_request request = mw_request_for(MW_COMPLETE, prompt);
        for (; request.sample < DRAWS; request.sample++) {
            mw_job *job = run_with(&t, request, WHOLE_TAIL "temperature=1 seed=3 ban=aba");
            counts[text_bin(mw_job_result(job)->text)]++;
            mw_job_free(job);
        }
        assert_true(passes_chi_square(expected, counts, BINS));
        free(truth.all.at);
        table_close(&t);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(settings_act_on_covers_as_defined),
        cmocka_unit_test(the_race_passes_where_the_shortcut_fails),
        cmocka_unit_test(guessing_and_caching_never_change_a_seeded_answer),
        cmocka_unit_test(bans_condition_up_to_the_next_checkpoint),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
