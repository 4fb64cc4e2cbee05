/* Results as JSON. docs/command.md lists the fields. */
#include "api.h"

mw_text api_choice_text(const mw_vocab *vocab, mw_choice choice) {
    mw_piece piece = mw_vocab_piece(vocab, choice.token);
    return (mw_text){piece.bytes + choice.typed, piece.length - choice.typed};
}

const char *api_finish_reason(mw_finish finish) {
    return finish == MW_FINISH_LENGTH || finish == MW_FINISH_DEADLINE ? "length" : "stop";
}

const char *api_note(unsigned notes, size_t index) {
    static const char *const texts[] = {
        "the vocabulary cannot spell a byte of the prompt, which was left out",
        "the tokenizer changed the prompt; the answer follows the text that its tokens spell",
        "the prompt's start was dropped to fit the context",
        "the draw is approximate: the settings saw only the covers found within the tolerance"};
    for (size_t bit = 0; bit < MW_COUNT(texts); bit++)
        if (notes >> bit & 1 && index-- == 0)
            return texts[bit];
    return NULL;
}

static json_t *cost_json(mw_cost cost) {
    return json_pack("{sIsIsI}", "passes", (json_int_t)cost.passes, "rows", (json_int_t)cost.rows,
                     "tokens", (json_int_t)cost.tokens);
}

static json_t *search_json(const mw_result *result) {
    return json_pack("{sIsfsIsIsb}", "tail_bytes", (json_int_t)result->tail_length, "unexplored",
                     result->unexplored, "passes", (json_int_t)result->first_byte.passes, "rows",
                     (json_int_t)result->first_byte.rows, "approximate",
                     (result->notes & MW_NOTE_APPROXIMATE) != 0);
}

void api_add_note(json_t *answer, const char *note) {
    if (!json_object_get(answer, "notes"))
        json_object_set_new(answer, "notes", json_array());
    json_array_append_new(json_object_get(answer, "notes"), json_string(note));
}

void api_add_search(json_t *answer, const mw_result *result) {
    json_object_set_new(answer, "search", search_json(result));
    json_object_set_new(answer, "cost", cost_json(result->cost));
    for (size_t i = 0; api_note(result->notes, i); i++)
        api_add_note(answer, api_note(result->notes, i));
}

static json_t *choice_json(mw_choice choice, mw_text text) {
    return json_pack("{sisososo}", "id", choice.token, "text", api_string(text.bytes, text.length),
                     "bytes", api_byte_values(text.bytes, text.length), "logprob",
                     api_number(choice.logprob));
}

/* Without `text`, each step shows its whole token. */
static json_t *steps_json(const mw_vocab *vocab, const mw_step *steps, size_t count,
                          const char *text) {
    json_t *array = json_array();
    for (const mw_step *step = steps; count--; step++) {
        json_t *top = json_array();
        for (size_t i = 0; i < step->top_count; i++)
            json_array_append_new(top,
                                  choice_json(step->top[i], api_choice_text(vocab, step->top[i])));
        json_t *entry =
            choice_json(step->choice, text ? (mw_text){text + step->offset, step->length}
                                           : api_choice_text(vocab, step->choice));
        json_object_set_new(entry, "offset", json_integer((json_int_t)step->offset));
        json_object_set_new(entry, "top", top);
        json_array_append_new(array, entry);
    }
    return array;
}

static void add_completion(json_t *answer, const mw_vocab *vocab, const api_call *call,
                           const mw_result *result) {
    static const char *const causes[] = {
        "", "end_token", "stop_string", "length", "min_confidence", "timeout", "caller"};
    size_t count = result->step_count;
    if (count && result->finish == MW_FINISH_END && !result->steps[count - 1].length)
        count--;
    json_t *tokens = json_array();
    for (size_t i = 0; i < count; i++)
        json_array_append_new(tokens, json_integer(result->steps[i].choice.token));
    api_set_bytes(answer, "text", result->text, result->text_length);
    json_object_update_new(answer, json_pack("{sssssIso}", "finish_reason",
                                             api_finish_reason(result->finish), "finish_cause",
                                             causes[result->finish], "seed",
                                             (json_int_t)result->seed, "tokens", tokens));
    if (mw_settings_get(call->settings, "logprobs") >= 0)
        json_object_set_new(answer, "logprobs",
                            steps_json(vocab, result->steps, count, result->text));
    if (mw_settings_get(call->settings, "prompt_logprobs"))
        json_object_set_new(
            answer, "prompt_logprobs",
            steps_json(vocab, result->prompt_steps, result->prompt_step_count, NULL));
}

static void add_next_bytes(json_t *answer, const mw_result *result) {
    json_t *bytes = json_array();
    for (size_t byte = 0; byte < 256; byte++)
        json_array_append_new(bytes, json_real(result->probabilities[byte]));
    json_object_set_new(answer, "bytes", bytes);
    json_object_set_new(answer, "end", json_real(result->probabilities[256]));
}

static void add_next_tokens(json_t *answer, const mw_vocab *vocab, size_t count,
                            const mw_result *result) {
    const double *p = result->probabilities;
    json_t *tokens = json_array();
    for (size_t last = SIZE_MAX; count--;) {
        size_t best = SIZE_MAX;
        for (size_t id = 0; id < result->probability_count; id++) {
            bool later = last == SIZE_MAX || p[id] < p[last] || (p[id] == p[last] && id > last);
            if (later && p[id] > (best == SIZE_MAX ? 0 : p[best]))
                best = id;
        }
        if ((last = best) == SIZE_MAX)
            break;
        mw_piece piece = mw_vocab_piece(vocab, (mw_token)best);
        json_t *entry = json_pack("{sisf}", "id", (int)best, "probability", p[best]);
        api_set_bytes(entry, "text", piece.bytes, piece.length);
        json_array_append_new(tokens, entry);
    }
    json_object_set_new(answer, "tokens", tokens);
}

static void add_suggestions(json_t *answer, const mw_result *result) {
    json_t *suggestions = json_array();
    for (size_t i = 0; i < result->suggestion_count; i++) {
        mw_suggestion suggestion = result->suggestions[i];
        json_t *entry =
            json_pack("{sfsf}", "probability", suggestion.probability, "upper", suggestion.upper);
        api_set_bytes(entry, "text", suggestion.text, suggestion.length);
        json_array_append_new(suggestions, entry);
    }
    json_object_set_new(answer, "suggestions", suggestions);
    json_object_set_new(answer, "proven", json_boolean(result->proven));
}

static void add_score(json_t *answer, size_t bytes, double logprob) {
    json_object_update_new(answer, json_pack("{sosIso}", "logprob", api_number(logprob), "bytes",
                                             (json_int_t)bytes, "bits_per_byte",
                                             api_number(-logprob / log(2) / (double)bytes)));
}

static void add_tree(json_t *answer, const mw_vocab *vocab, const mw_result *result) {
    json_t *tree = json_array(), *last = json_array();
    for (size_t i = 0; i < result->branch_count; i++) {
        mw_branch branch = result->branches[i];
        mw_piece piece = mw_vocab_piece(vocab, branch.token);
        json_t *entry = json_pack(
            "{sssososisosf}", "kind",
            !i              ? "trunk"
            : branch.cover  ? "cover"
            : branch.opened ? "node"
                            : "unopened",
            "parent", i ? json_integer((json_int_t)branch.parent) : json_null(), "id",
            i ? json_integer(branch.token) : json_null(), "typed_bytes", (int)branch.typed,
            "weight", api_number(exp(branch.logprob)), "share", branch.share);
        api_set_bytes(entry, "text", piece.bytes, piece.length);
        json_array_append_new(tree, entry);
    }
    for (size_t i = result->trunk_length - MW_MIN(result->trunk_length, 6);
         i < result->trunk_length; i++) {
        mw_piece piece = mw_vocab_piece(vocab, result->prompt[i]);
        json_array_append_new(last, api_string(piece.bytes, piece.length));
    }
    json_object_set_new(answer, "trunk_end", last);
    json_object_set_new(answer, "tree", tree);
}

json_t *api_answer(const mw_vocab *vocab, const api_call *call, const mw_result *result) {
    json_t *answer = json_object();
    if (call->question == MW_COMPLETE)
        add_completion(answer, vocab, call, result);
    else if (call->question == MW_NEXT_BYTE)
        add_next_bytes(answer, result);
    else if (call->question == MW_NEXT_TOKEN)
        add_next_tokens(answer, vocab, (size_t)mw_settings_get(call->settings, "count"), result);
    else if (call->question == MW_SUGGEST)
        add_suggestions(answer, result);
    else if (call->question == MW_SCORE)
        add_score(answer, call->continuation.count, result->logprob);
    else
        add_tree(answer, vocab, result);
    if (call->question == MW_NEXT_TOKEN || call->question == MW_EXPLAIN) {
        json_object_set_new(answer, "trunk", api_ids(result->prompt, result->trunk_length));
        api_set_bytes(answer, "tail", result->tail, result->tail_length);
    }
    api_add_search(answer, result);
    return answer;
}
