/* Usage: bench_repeat_features MODEL FOLDER < LINES > FLOATS
 * Each line has a `filename`, and a `block` with the text `before` and `after` it. The folder is
 * read again for each. For every token of the block, this writes how many followers it has and the
 * place of the true one among them, or -1; then each one's log-probability and features. A NaN ends
 * the block. fit_repeats.py reads that. */
#include <stdio.h>

#include "api.h"
#include "project/repeats.h"
#include "text/encode.h"

enum {
    WINDOW = 512
};

static mw_model *model;
static mw_error error;

static void must(bool has_worked) {
    if (!has_worked) {
        fprintf(stderr, "%s\n", error.message);
        exit(1);
    }
}

static void put(double number) {
    fwrite(&(float){(float)number}, sizeof(float), 1, stdout);
}

static void encode(const json_t *line, const char *name, mw_tokens *ids) {
    const json_t *text = api_get(line, name);
    must(!mw_encode(mw_model_vocab(model), json_string_value(text), json_string_length(text),
                    MW_CONTINUING, ids, &error));
}

static void put_followers(const mw_repeats *r, const double *probabilities, mw_token truth) {
    put((double)r->followers.count);
    put((double)r->positions[truth] - 1);
    for (const mw_follower *each = r->followers.at; each < r->followers.at + r->followers.count;
         each++) {
        double features[MW_SOURCE_KINDS][MW_REPEAT_FEATURES];
        double logprob = log(fmax(probabilities[each->token], 1e-30));
        mw_repeat_features(r, each, logprob, features);
        put(logprob);
        for (size_t kind = 0; kind < MW_SOURCE_KINDS; kind++)
            for (size_t i = 0; i < MW_REPEAT_FEATURES; i++)
                put(features[kind][i]);
    }
}

/* All the jobs start first, so that they share passes. */
static void put_block(mw_sources *sources, mw_tokens ids, size_t begin) {
    const mw_vocab *vocab = mw_model_vocab(model);
    size_t first = begin - MW_MIN(begin, (size_t)WINDOW);
    mw_repeats repeats = {.sources = sources};
    mw_job **jobs = calloc(ids.count, sizeof(mw_job *));
    must(jobs);
    for (size_t at = begin; at < ids.count; at++) {
        mw_request request = {sizeof request, MW_NEXT_TOKEN, .ids = ids.at + first, at - first};
        must(!mw_job_start(mw_model_session(model), &request, &jobs[at], &error));
    }
    for (size_t at = begin; at < ids.count; at++) {
        mw_piece last = mw_vocab_piece(vocab, ids.at[at - 1]);
        if (at == begin || memchr(last.bytes, '\n', last.length))
            sources->above = (mw_tokens){ids.at, at, at};
        must(!mw_job_wait(jobs[at], &error) && mw_find_followers(&repeats, vocab, ids.at, at));
        put_followers(&repeats, mw_job_result(jobs[at])->probabilities, ids.at[at]);
        mw_job_free(jobs[at]);
    }
    free((void *)jobs);
    mw_repeats_release(&repeats);
}

int main(int count, char **words) {
    mw_project *project;
    must(count == 3 && !mw_model_open(words[1], NULL, &model, &error) &&
         !mw_project_new(mw_model_vocab(model), &project, &error));
    for (json_t *line; (line = json_loadf(stdin, JSON_DISABLE_EOF_CHECK, NULL));) {
        mw_sources sources = {.project = project};
        mw_tokens ids = {0};
        must(!mw_project_read_folder(project, words[2], NULL, &error) &&
             !api_get_bytes(line, "filename", &sources.filename, &(bool){0}, &error) &&
             MW_PUSH(&ids, mw_vocab_bos(mw_model_vocab(model))));
        encode(line, "before", &ids);
        size_t begin = ids.count;
        encode(line, "block", &ids);
        encode(line, "after", &sources.below);
        put_block(&sources, ids, begin);
        put(NAN);
        fflush(stdout);
        free(ids.at), free(sources.below.at), free(sources.filename.at);
        json_decref(line);
    }
    mw_project_free(project);
    mw_model_free(model);
    return 0;
}
