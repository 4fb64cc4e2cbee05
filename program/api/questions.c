/* Each question's own fields, and its result as JSON. docs/command.md lists the fields. */
#include "api.h"

mw_text api_choice_text(const mw_vocab *vocab, mw_choice choice) {
    mw_piece piece = mw_vocab_piece(vocab, choice.token);
    return (mw_text){piece.bytes + choice.typed, piece.length - choice.typed};
}

json_t *api_seed(const api_call *call, const mw_result *result) {
    char digits[24];
    snprintf(digits, sizeof digits, "%llu", (unsigned long long)result->seed);
    return call->has_negative_seed ? json_integer((json_int_t)result->seed)
                                   : mw_verbatim(mw_string_text(digits));
}

const char *api_finish_reason(const mw_result *result) {
    mw_finish finish = result->finish;
    bool cut = !finish || finish == MW_FINISH_LENGTH || finish == MW_FINISH_DEADLINE;
    return cut || result->notes & MW_NOTE_CUT ? "length" : "stop";
}

const char *api_finish_cause(mw_finish finish) {
    static const char *const causes[] = {
        "",         "end_token", "stop_string", "length", "min_confidence", "timeout",   "caller",
        "line_end", "suffix",    "indent",      "repeat", "rule",           "first_line"};
    return causes[finish];
}

bool api_is_shown(const mw_result *result, const mw_step *step) {
    return result->finish != MW_FINISH_STOP || step->length || step->offset < result->text_length;
}

void api_add_search(json_t *answer, const api_call *call, const mw_result *result) {
    json_t *search = json_object(), *cost = json_object(), *notes = api_notes(call, result);
    api_set_count(search, "tail_bytes", result->tail_length);
    api_set(search, "unexplored", json_real(result->unexplored));
    api_set_count(search, "passes", result->first_byte.passes);
    api_set_count(search, "rows", result->first_byte.rows);
    api_set(search, "approximate", json_boolean(result->notes & MW_NOTE_APPROXIMATE));
    api_set(answer, "search", search);
    if (result->ruling)
        api_set_text(answer, "rules", result->ruling == MW_RULE_EXACT ? "exact" : "masked");
    api_set_count(cost, "passes", result->cost.passes);
    api_set_count(cost, "rows", result->cost.rows);
    api_set_count(cost, "tokens", result->cost.tokens);
    api_set(answer, "cost", cost);
    if (json_array_size(notes))
        json_object_set(answer, "notes", notes);
    json_decref(notes);
}

/* ---- complete ---- */

static json_t *choice_json(mw_choice choice, mw_text text) {
    json_t *entry = json_object();
    api_set(entry, "id", json_integer(choice.token));
    api_set(entry, "text", api_string(text.bytes, text.length));
    api_set(entry, "bytes", api_byte_values(text.bytes, text.length));
    api_set(entry, "logprob", api_number(choice.logprob));
    return entry;
}

/* Without `text`, each step shows its whole token. */
static json_t *steps_json(const mw_vocab *vocab, const mw_step *steps, size_t count,
                          const char *text) {
    json_t *array = json_array();
    for (const mw_step *step = steps; step < steps + count; step++) {
        json_t *top = json_array();
        for (size_t i = 0; i < step->top_count; i++)
            json_array_append_new(top,
                                  choice_json(step->top[i], api_choice_text(vocab, step->top[i])));
        json_t *entry =
            choice_json(step->choice, text ? (mw_text){text + step->offset, step->length}
                                           : api_choice_text(vocab, step->choice));
        api_set(entry, "offset", json_integer((json_int_t)step->offset));
        api_set(entry, "top", top);
        json_array_append_new(array, mw_pack_json(entry));
    }
    return array;
}

static void add_completion(json_t *answer, const mw_vocab *vocab, const api_call *call,
                           const mw_result *result) {
    size_t count = result->step_count;
    if (count && result->finish == MW_FINISH_END && !result->steps[count - 1].length)
        count--;
    json_t *tokens = json_array();
    for (size_t i = 0; i < count; i++)
        json_array_append_new(tokens, json_integer(result->steps[i].choice.token));
    api_set_bytes(answer, "text", result->text, result->text_length);
    api_set_text(answer, "finish_reason", api_finish_reason(result));
    api_set_text(answer, "finish_cause", api_finish_cause(result->finish));
    api_set(answer, "seed", api_seed(call, result));
    api_set(answer, "tokens", tokens);
    while (count && !api_is_shown(result, &result->steps[count - 1]))
        count--;
    if (call->settings->logprobs >= 0)
        api_set(answer, "logprobs", steps_json(vocab, result->steps, count, result->text));
    if (call->settings->prompt_logprobs)
        api_set(answer, "prompt_logprobs",
                steps_json(vocab, result->prompt_steps, result->prompt_step_count, NULL));
}

/* ---- inline ---- */

static mw_status read_file(const json_t *fields, api_call *call, mw_error *error) {
    bool present;
    MW_TRY(api_get_bytes(fields, "filename", &call->filename, &present, error));
    MW_TRY(api_get_texts(fields, "names", &call->names, error));
    return api_get_bytes(fields, "language", &call->language, &present, error);
}

bool api_wants_alternatives(const api_call *call) {
    return MW_WAS_SET(call->settings, count) && call->settings->count > 1;
}

static void add_inline(json_t *answer, const mw_vocab *vocab, const api_call *call,
                       const mw_result *result) {
    api_set_bytes(answer, "text", result->text, result->text_length);
    api_set(answer, "confidence", json_real(result->confidence));
    api_set_text(answer, "finish_cause", api_finish_cause(result->finish));
    if (call->settings->logprobs >= 0)
        api_set(answer, "logprobs",
                steps_json(vocab, result->steps, result->step_count, result->text));
    if (!api_wants_alternatives(call))
        return;
    json_t *alternatives = json_array();
    for (size_t i = 0; i < result->suggestion_count; i++) {
        const mw_suggestion *s = &result->suggestions[i];
        json_t *entry = json_object();
        api_set_bytes(entry, "text", s->text, s->length);
        api_set(entry, "confidence", json_real(s->probability));
        json_array_append_new(alternatives, entry);
    }
    api_set(answer, "alternatives", alternatives);
}

/* ---- next ---- */

static mw_status read_next(const json_t *fields, api_call *call, mw_error *error) {
    bool tokens = false;
    MW_TRY(api_get_bool(fields, "next_tokens", &tokens, error));
    if (tokens || api_get(fields, "path"))
        call->question = MW_NEXT_TOKEN;
    return api_read_ids(api_get(fields, "path"), "path", &call->path, error);
}

static void add_split(json_t *answer, const mw_result *result) {
    api_set(answer, "trunk", api_ids(result->prompt, result->trunk_length));
    api_set_bytes(answer, "tail", result->tail, result->tail_length);
}

static void add_next_bytes(json_t *answer, const mw_vocab *vocab, const api_call *call,
                           const mw_result *result) {
    (void)vocab, (void)call;
    json_t *bytes = json_array();
    for (size_t byte = 0; byte < 256; byte++)
        json_array_append_new(bytes, json_real(result->probabilities[byte]));
    api_set(answer, "bytes", bytes);
    api_set(answer, "end", json_real(result->probabilities[256]));
}

size_t api_next_likeliest(const mw_result *result, size_t last) {
    const double *p = result->probabilities;
    size_t best = SIZE_MAX;
    for (size_t i = 0; i < result->probability_count; i++) {
        bool comes_later = last == SIZE_MAX || p[i] < p[last] || (p[i] == p[last] && i > last);
        if (comes_later && p[i] > 0 && (best == SIZE_MAX || p[i] > p[best]))
            best = i;
    }
    return best;
}

static void add_next_tokens(json_t *answer, const mw_vocab *vocab, const api_call *call,
                            const mw_result *result) {
    const double *p = result->probabilities;
    json_t *tokens = json_array();
    for (size_t best = api_next_likeliest(result, SIZE_MAX);
         best != SIZE_MAX && (double)json_array_size(tokens) < call->settings->count;
         best = api_next_likeliest(result, best)) {
        mw_piece piece = mw_vocab_piece(vocab, (mw_token)best);
        json_t *entry = json_pack("{sisf}", "id", (int)best, "probability", p[best]);
        api_set_bytes(entry, "text", piece.bytes, piece.length);
        json_array_append_new(tokens, entry);
    }
    api_set(answer, "tokens", tokens);
    add_split(answer, result);
}

/* ---- suggest ---- */

static void add_suggestions(json_t *answer, const mw_vocab *vocab, const api_call *call,
                            const mw_result *result) {
    (void)vocab, (void)call;
    json_t *suggestions = json_array();
    for (size_t i = 0; i < result->suggestion_count; i++) {
        mw_suggestion suggestion = result->suggestions[i];
        json_t *entry =
            json_pack("{sfsf}", "probability", suggestion.probability, "upper", suggestion.upper);
        api_set_bytes(entry, "text", suggestion.text, suggestion.length);
        json_array_append_new(suggestions, entry);
    }
    api_set(answer, "suggestions", suggestions);
    api_set(answer, "proven", json_boolean(result->proven));
}

/* ---- choose ---- */

static json_t *options_json(const mw_result *result) {
    json_t *options = json_array();
    for (size_t i = 0; i < result->suggestion_count; i++) {
        mw_suggestion option = result->suggestions[i];
        json_t *entry = json_object();
        api_set_bytes(entry, "text", option.text, option.length);
        api_set(entry, "probability", json_real(option.probability));
        api_set(entry, "logprob", api_number(result->logprobs[i]));
        api_set(entry, "upper", json_real(option.upper));
        if (result->masked)
            api_set(entry, "masked", json_real(result->masked[i]));
        json_array_append_new(options, entry);
    }
    return options;
}

static void add_choices(json_t *answer, const mw_vocab *vocab, const api_call *call,
                        const mw_result *result) {
    (void)vocab;
    api_set(answer, "choices", options_json(result));
    if (MW_WAS_SET(call->settings, count))
        api_set(answer, "proven", json_boolean(result->proven));
}

/* ---- score ---- */

/* With no text to score, the prompt itself is scored, however long it is. */
static mw_status read_score(const json_t *fields, api_call *call, mw_error *error) {
    bool present;
    MW_TRY(api_get_bytes(fields, "text", &call->continuation, &present, error));
    if (present)
        return MW_OK;
    mw_bytes empty = call->continuation;
    call->continuation = call->text;
    call->text = empty;
    if (!api_get(fields, "truncate"))
        call->settings->truncate = 1;
    return MW_OK;
}

static void add_score(json_t *answer, const mw_vocab *vocab, const api_call *call,
                      const mw_result *result) {
    (void)vocab;
    size_t bytes = call->continuation.count;
    api_set(answer, "logprob", api_number(result->logprob));
    api_set_count(answer, "bytes", bytes);
    api_set(answer, "bits_per_byte", api_number(-result->logprob / log(2) / (double)bytes));
    if (!call->settings->by)
        return;
    json_t *parts = json_array();
    for (size_t i = 0, offset = 0; i < result->suggestion_count; i++) {
        json_t *part = json_object();
        api_set_bytes(part, "text", result->suggestions[i].text, result->suggestions[i].length);
        api_set_count(part, "offset", offset);
        api_set(part, "logprob", api_number(result->logprobs[i]));
        json_array_append_new(parts, part);
        offset += result->suggestions[i].length;
    }
    api_set(answer, "parts", parts);
}

/* ---- explain ---- */

static const char *branch_kind(mw_branch branch) {
    if (branch.cover)
        return "cover";
    return branch.opened ? "node" : "unopened";
}

static void add_tree(json_t *answer, const mw_vocab *vocab, const api_call *call,
                     const mw_result *result) {
    (void)call;
    json_t *tree = json_array(), *last = json_array();
    for (size_t i = 0; i < result->branch_count; i++) {
        mw_branch branch = result->branches[i];
        mw_piece piece = mw_vocab_piece(vocab, branch.token);
        json_t *entry = json_object();
        api_set_text(entry, "kind", i ? branch_kind(branch) : "trunk");
        api_set(entry, "parent", i ? json_integer((json_int_t)branch.parent) : json_null());
        api_set(entry, "id", i ? json_integer(branch.token) : json_null());
        api_set_count(entry, "typed_bytes", branch.typed);
        api_set(entry, "weight", api_number(exp(branch.logprob)));
        api_set(entry, "share", json_real(branch.share));
        api_set_bytes(entry, "text", piece.bytes, piece.length);
        json_array_append_new(tree, entry);
    }
    for (size_t i = result->trunk_length - MW_MIN(result->trunk_length, 6);
         i < result->trunk_length; i++) {
        mw_piece piece = mw_vocab_piece(vocab, result->prompt[i]);
        json_array_append_new(last, api_string(piece.bytes, piece.length));
    }
    api_set(answer, "trunk_end", last);
    api_set(answer, "tree", tree);
    if (result->masked)
        api_set(answer, "choices", options_json(result));
    add_split(answer, result);
}

/* ---- The table ---- */

static const api_question QUESTIONS[] = {
    [MW_COMPLETE] = {"", NULL, add_completion},
    [MW_NEXT_BYTE] = {"next_tokens path", read_next, add_next_bytes},
    [MW_NEXT_TOKEN] = {"next_tokens path", read_next, add_next_tokens},
    [MW_SUGGEST] = {"filename names", read_file, add_suggestions},
    [MW_SCORE] = {"text text_base64", read_score, add_score},
    [MW_EXPLAIN] = {"", NULL, add_tree},
    [MW_INLINE] = {"filename language names", read_file, add_inline},
    [MW_CHOOSE] = {"", NULL, add_choices},
};

const api_question *api_question_of(mw_question question) {
    return &QUESTIONS[question];
}

json_t *api_answer(const mw_vocab *vocab, const api_call *call, const mw_result *result) {
    json_t *answer = json_object();
    QUESTIONS[call->question].answer(answer, vocab, call, result);
    api_add_search(answer, call, result);
    return answer;
}
