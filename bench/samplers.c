/* Usage: bench_samplers MODEL
 * Times one draw from one row: ours, llama.cpp's, and a plain read of the row. */
#include <stdio.h>

#include "model/model.h"
#include "session/session.h"

enum {
    ROWS = 8,
    ROUNDS = 15
};

typedef struct {
    const char *name;
    double temperature, top_k, top_p, min_p, target;
} recipe;

static const recipe RECIPES[] = {{"greedy", 0, 0, 1, 0, 0},
                                 {"temperature", 1, 0, 1, 0, 30},
                                 {"top-p 0.9", 1, 0, 0.9, 0, 25},
                                 {"min-p 0.05", 1, 0, 1, 0.05, 15},
                                 {"default chain", 0.8, 40, 0.95, 0.05, 15}};

typedef struct {
    size_t size, filled;
    float *rows;
    llama_token_data *candidates;
    struct llama_sampler *chain;
    mw_sampler *sampler;
    mw_settings *settings;
    uint64_t counter;
    volatile int32_t sink;
} contest;

static void read_row(contest *c, const float *row) {
    const unsigned char *bytes = (const unsigned char *)row;
    uint32_t sums[32] = {0}, total = 0;
    for (size_t at = 0; at + sizeof sums <= c->size * sizeof *row; at += sizeof sums)
        for (size_t i = 0; i < MW_COUNT(sums); i++) {
            uint32_t word;
            memcpy(&word, bytes + at + i * sizeof word, sizeof word);
            sums[i] += word;
        }
    for (size_t i = 0; i < MW_COUNT(sums); i++)
        total += sums[i];
    c->sink = (int32_t)total;
}

static void draw_ours(contest *c, const float *row) {
    mw_draw draw = {sizeof draw, {row, MW_F32, 1}, .counter = c->counter++};
    mw_token token;
    if (mw_sampler_draw(c->sampler, c->settings, &draw, &token, NULL) != MW_OK)
        abort();
    c->sink = token;
}

/* What llama_sampler_sample does with a row. */
static void draw_theirs(contest *c, const float *row) {
    for (size_t id = 0; id < c->size; id++)
        c->candidates[id] = (llama_token_data){(llama_token)id, row[id], 0};
    llama_token_data_array array = {c->candidates, c->size, -1, false};
    llama_sampler_apply(c->chain, &array);
    c->sink = array.data[array.selected].id;
}

static void set_recipe(contest *c, const recipe *r) {
    mw_settings_set(c->settings, "temperature", r->temperature, NULL);
    mw_settings_set(c->settings, "top_k", r->top_k, NULL);
    mw_settings_set(c->settings, "top_p", r->top_p, NULL);
    mw_settings_set(c->settings, "min_p", r->min_p, NULL);
    mw_settings_set(c->settings, "temperature_last", 1, NULL);
    c->chain = llama_sampler_chain_init((struct llama_sampler_chain_params){.no_perf = true});
    if (r->top_k)
        llama_sampler_chain_add(c->chain, llama_sampler_init_top_k((int32_t)r->top_k));
    if (r->top_p < 1)
        llama_sampler_chain_add(c->chain, llama_sampler_init_top_p((float)r->top_p, 1));
    if (r->min_p)
        llama_sampler_chain_add(c->chain, llama_sampler_init_min_p((float)r->min_p, 1));
    if (r->temperature)
        llama_sampler_chain_add(c->chain, llama_sampler_init_temp((float)r->temperature));
    llama_sampler_chain_add(c->chain, r->temperature ? llama_sampler_init_dist(1)
                                                     : llama_sampler_init_greedy());
}

static double seconds_a_row(contest *c, void (*work)(contest *, const float *), size_t repeats) {
    double start = mw_now();
    for (size_t i = 0; i < repeats * ROWS; i++)
        work(c, c->rows + i % ROWS * c->size);
    return (mw_now() - start) / (double)(repeats * ROWS);
}

static void race(contest *c, const char *rows) {
    if (mw_sampler_new(c->size, &c->sampler, NULL) != MW_OK)
        abort();
    for (const recipe *r = RECIPES; r < RECIPES + MW_COUNT(RECIPES); r++) {
        double read = INFINITY, ours = INFINITY, theirs = INFINITY;
        set_recipe(c, r);
        for (int round = 0; round < ROUNDS; round++) {
            read = fmin(read, seconds_a_row(c, read_row, 40));
            ours = fmin(ours, seconds_a_row(c, draw_ours, 40));
            theirs = fmin(theirs, seconds_a_row(c, draw_theirs, 1));
        }
        bool met = r->target ? theirs / ours >= r->target : ours / read <= 1.2;
        printf("%-6s %6zu %-13s %6.1f us, %5.2f reads; llama.cpp %6.1f times as long%s\n", rows,
               c->size, r->name, ours * 1e6, ours / read, theirs / ours, met ? "" : "  MISSED");
        llama_sampler_free(c->chain);
    }
    mw_sampler_free(c->sampler);
}

static double uniform(uint64_t key, uint64_t index) {
    return ((double)(mw_mix(key, index) >> 11) + 0.5) * 0x1p-53;
}

/* Flat rows are standard normal. Peaked ones spread twice as wide, and 20 tokens hold most mass. */
static void invent_rows(contest *c, bool peaked) {
    for (size_t i = 0; i < ROWS * c->size; i++)
        c->rows[i] =
            (float)(sqrt(-2 * log(uniform(1, i))) * cos(2 * M_PI * uniform(2, i)) * (1 + peaked));
    for (size_t i = 0; peaked && i < (size_t)20 * ROWS; i++)
        c->rows[i % ROWS * c->size + mw_mix(3, i) % c->size] = (float)(12 + 6 * uniform(4, i));
}

static bool keep_row(void *user, const mw_token *history, size_t length, float *logits,
                     size_t count) {
    contest *c = user;
    (void)history, (void)length;
    memcpy(c->rows + c->filled++ % ROWS * count, logits, count * sizeof *logits);
    return true;
}

static mw_status take_real_rows(contest *c, mw_model *model, mw_error *error) {
    mw_request request = mw_request_for(MW_COMPLETE, "The old man walked to the");
    mw_job *job;
    c->size = mw_vocab_size(mw_model_vocab(model));
    request.settings = c->settings;
    mw_settings_set(c->settings, "conditioning", 0, NULL);
    mw_settings_set(c->settings, "max_tokens", ROWS, NULL);
    mw_settings_set_hook(c->settings, keep_row, c);
    MW_TRY(mw_run(mw_model_session(model), &request, &job, error));
    mw_job_free(job);
    mw_settings_set_hook(c->settings, NULL, NULL);
    return MW_OK;
}

int main(int count, char **words) {
    const size_t sizes[] = {151936, 262144}, most = 1 << 19;
    contest c = {.rows = aligned_alloc(64, ROWS * most * sizeof(float)),
                 .candidates = malloc(most * sizeof(llama_token_data)),
                 .settings = mw_settings_new()};
    mw_model *model = NULL;
    mw_error error = {MW_ERROR_ARGUMENT, "name a model"};
    bool failed = count != 2 || !c.rows || !c.candidates || !c.settings ||
                  mw_model_open(words[1], NULL, &model, &error) ||
                  take_real_rows(&c, model, &error);
    mw_model_free(model);
    if (failed) {
        fprintf(stderr, "%s\n", error.message);
    } else {
        mw_settings_set_seed(c.settings, 1);
        race(&c, "real");
        for (size_t i = 0; i < 4; i++) {
            c.size = sizes[i / 2];
            invent_rows(&c, i % 2 == 0);
            race(&c, i % 2 ? "flat" : "peaked");
        }
    }
    free(c.rows);
    free(c.candidates);
    mw_settings_free(c.settings);
    return failed;
}
