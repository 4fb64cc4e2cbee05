/* Usage: sampler_check MODEL
 * Compares DRY, XTC and top-n-sigma with llama.cpp's own, on random rows and histories. Prints how
 * many rows each changed, and in how many we differ. */
#include <stdio.h>

#include "model/model.h"
#include "sample/sampler.h"

enum {
    ROUNDS = 300,
    HISTORY = 80
};

typedef struct {
    mw_model *model;
    mw_sampler *sampler;
    size_t size;
    float *row;
    double *ours;
    llama_token_data *theirs;
    mw_token history[HISTORY];
    size_t changed, different;
} check;

static void make_up(check *c, uint64_t round) {
    static const char *const words[] = {"a", "e", " the", ":", "t", "h", "\n"};
    mw_random random = {round, 0};
    for (size_t id = 0; id < c->size; id++) {
        c->row[id] = (float)(-2.5 * log(mw_uniform(&random)));
        c->theirs[id] = (llama_token_data){(llama_token)id, c->row[id], 0};
    }
    for (size_t i = 0; i < HISTORY; i++) {
        size_t kinds = mw_uniform(&random) < 0.9 ? 3 : MW_COUNT(words);
        const char *word = words[(size_t)(mw_uniform(&random) * (double)kinds)];
        c->history[i] = mw_vocab_find(mw_model_vocab(c->model), word, strlen(word));
    }
}

/* Logits, with -INFINITY for what was cut. Frees their sampler. */
static void compare(check *c, struct llama_sampler *theirs, const mw_settings *settings) {
    llama_token_data_array array = {c->theirs, c->size, -1, false};
    mw_history history = {c->history, HISTORY, 0, mw_model_vocab(c->model)};
    mw_logits logits;
    for (size_t i = 0; i < HISTORY; i++)
        llama_sampler_accept(theirs, c->history[i]);
    llama_sampler_apply(theirs, &array);
    llama_sampler_free(theirs);
    mw_sampler_edit(c->sampler, settings, (mw_row){c->row, MW_F32, 1}, history, true, &logits,
                    NULL);
    mw_sampler_spread(c->sampler, settings, logits, c->ours, NULL);
    size_t kept = 0;
    bool changed = array.size < c->size, different = false;
    for (size_t id = 0; id < c->size; id++)
        kept += c->ours[id] > -INFINITY;
    for (const llama_token_data *each = array.data; each < array.data + array.size; each++) {
        double own = c->ours[each->id] > -INFINITY ? mw_logit(logits, (size_t)each->id) : -INFINITY;
        kept -= each->logit > -INFINITY;
        changed |= each->logit != c->row[each->id];
        different |= own != each->logit && !(fabs(own - each->logit) <= 1e-4 * (1 + fabs(own)));
    }
    c->changed += changed;
    c->different += different || kept;
}

static void run(check *c, size_t kind) {
    const char *breakers[] = {"\n", "th", ":"};
    for (uint64_t round = 0; round < ROUNDS; round++) {
        mw_settings *s = mw_settings_new();
        make_up(c, round);
        s->temperature = 1;
        if (kind == 0) {
            s->dry_multiplier = 0.75;
            s->dry_allowed_length = (double)(1 + round % 3);
            s->dry_penalty_last_n = round % 2 ? 20 : 64;
            for (size_t i = 0; i < MW_COUNT(breakers); i++)
                mw_settings_add_dry_breaker(s, breakers[i], strlen(breakers[i]), NULL);
            compare(c,
                    llama_sampler_init_dry(c->model->gguf.tokens, 0.75F, 1.75F,
                                           (int)s->dry_allowed_length, (int)s->dry_penalty_last_n,
                                           breakers, MW_COUNT(breakers)),
                    s);
        } else if (kind == 1) {
            s->xtc_probability = 1;
            s->xtc_threshold = 0.0625;
            compare(c, llama_sampler_init_xtc(1, 0.0625F, 0, 1), s);
        } else {
            s->top_n_sigma = 2;
            compare(c, llama_sampler_init_top_n_sigma(2), s);
        }
        mw_settings_free(s);
    }
}

int main(int count, char **words) {
    check c = {0};
    if (count != 2 || mw_model_open(words[1], NULL, &c.model, NULL) != MW_OK)
        return 1;
    c.size = mw_vocab_size(mw_model_vocab(c.model));
    c.row = malloc(c.size * sizeof *c.row);
    c.ours = malloc(c.size * sizeof *c.ours);
    c.theirs = malloc(c.size * sizeof *c.theirs);
    bool ready = c.row && c.ours && c.theirs && mw_sampler_new(c.size, &c.sampler, NULL) == MW_OK;
    for (size_t kind = 0; ready && kind < 3; kind++) {
        c.changed = c.different = 0;
        run(&c, kind);
        printf("%zu %zu\n", c.changed, c.different);
    }
    mw_sampler_free(c.sampler);
    mw_model_free(c.model);
    free(c.row);
    free(c.ours);
    free(c.theirs);
    return !ready;
}
