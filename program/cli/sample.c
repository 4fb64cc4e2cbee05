/* Unconditional sequences, printed a group at a time. */
#include "runners.h"

typedef struct {
    cli *c;
    mw_sequences plan;
    int64_t total, seed;
    mw_settings *settings;
    mw_tokens ids;
    mw_bytes text;
} sampling;

static bool show_progress(void *user, uint64_t done, uint64_t total) {
    sampling *s = user;
    uint64_t steps = total / s->plan.count;
    progress_show(&s->c->bar, "sampling", s->plan.first_sample * steps + done,
                  (uint64_t)s->total * steps);
    return true;
}

static mw_status print_sequence(sampling *s, const mw_token *ids, uint64_t number) {
    cli *c = s->c;
    s->text.count = 0;
    for (size_t i = 0; i < s->plan.length; i++) {
        mw_piece piece = mw_vocab_piece(mw_model_vocab(c->model), ids[i]);
        MW_ALLOCATED(
            MW_APPEND(&s->text, piece.bytes, piece.kind == MW_TOKEN_TEXT ? piece.length : 0),
            &c->error);
    }
    if (cli_is_on(c, "json")) {
        json_t *object = json_object();
        api_set_count(object, "index", 0);
        api_set_count(object, "sample", number);
        json_object_set(object, "seed", api_get(c->fields, "seed"));
        api_set(object, "tokens", api_ids(ids, s->plan.length));
        api_set_bytes(object, "text", s->text.at, s->text.count);
        return print_json(object, &c->error);
    }
    for (size_t i = 0; cli_is_on(c, "ids") && i < s->plan.length; i++)
        printf(i ? " %d" : "%d", ids[i]);
    if (!cli_is_on(c, "ids"))
        print_text(s->text.at, s->text.count);
    putchar('\n');
    return flush_output(&c->error);
}

static mw_status plan(sampling *s) {
    cli *c = s->c;
    int64_t length = 0, mask = MW_NO_TOKEN;
    MW_TRY(api_get_whole(c->fields, "n", 1, API_MAX_SAMPLES, &s->total, &c->error));
    MW_TRY(api_get_whole(c->fields, "length", 1, 1 << 20, &length, &c->error));
    MW_TRY(api_get_whole(c->fields, "mask_id", 0, INT32_MAX, &mask, &c->error));
    if (!length)
        return mw_fail(&c->error, MW_ERROR_ARGUMENT, "sample needs --length");
    MW_TRY(cli_open_model(c));
    const mw_vocab *vocab = mw_model_vocab(c->model);
    if (!api_get(c->fields, "seed")) {
        s->seed = (int64_t)mw_random_seed();
        api_set(c->fields, "seed", json_integer(s->seed));
    }
    MW_TRY(mw_settings_set(s->settings, "temperature", 1, &c->error));
    MW_TRY(api_read_settings(c->fields, vocab, s->settings, &c->error));
    mw_token first = mw_settings_get(s->settings, "bos") ? mw_vocab_bos(vocab) : 0;
    if (first == MW_NO_TOKEN)
        return mw_fail(&c->error, MW_ERROR_ARGUMENT, "the model has no BOS; use --bos off");
    s->plan = (mw_sequences){.size = sizeof s->plan,
                             .length = (size_t)length,
                             .first = first,
                             .mask = (mw_token)mask,
                             .settings = s->settings,
                             .progress = show_progress,
                             .user = s};
    return MW_OK;
}

static mw_status sample_all(sampling *s) {
    cli *c = s->c;
    size_t group = cli_parallel(c);
    MW_ALLOCATED(s->settings, &c->error);
    MW_TRY(plan(s));
    MW_ALLOCATED(MW_RESERVE(&s->ids, group * s->plan.length), &c->error);
    for (; s->plan.first_sample < (uint64_t)s->total; s->plan.first_sample += group) {
        s->plan.count = MW_MIN(group, (size_t)s->total - s->plan.first_sample);
        MW_TRY(mw_sample_sequences(mw_model_session(c->model), &s->plan, s->ids.at, &c->error));
        progress_end(&c->bar);
        for (size_t i = 0; i < s->plan.count; i++)
            MW_TRY(print_sequence(s, s->ids.at + i * s->plan.length, s->plan.first_sample + i));
    }
    if (s->seed >= 0 && !cli_is_on(c, "json"))
        fprintf(stderr, "midword: --seed %lld repeats this\n", (long long)s->seed);
    return MW_OK;
}

mw_status run_sample(cli *c) {
    sampling s = {.c = c, .total = 1, .seed = -1, .settings = mw_settings_new()};
    mw_status status = sample_all(&s);
    mw_settings_free(s.settings);
    free(s.ids.at);
    free(s.text.at);
    return status;
}
