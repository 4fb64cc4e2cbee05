#include "tools.h"

#include "structured.h"
#include "text/encode.h"

enum {
    MOST_TOOLS = 240, /* each may need a stop string, of which a request has 256 */
    ID_LENGTH = 9     /* of letters and digits; Mistral's templates take no other */
};

static const char *name_of(const json_t *function) {
    return json_string_value(api_get(function, "name"));
}

static json_t *function_named(const tool_stages *t, const char *name) {
    for (size_t i = 0; name && i < json_array_size(t->functions); i++)
        if (!strcmp(name_of(json_array_get(t->functions, i)), name))
            return json_array_get(t->functions, i);
    return NULL;
}

/* ---- The request ---- */

static mw_status read_functions(exchange *x, const json_t *tools) {
    if (json_array_size(tools) > MOST_TOOLS)
        return mw_fail(error_of(x), MW_ERROR_LIMIT, "tools may have at most %d entries",
                       MOST_TOOLS);
    x->tools.functions = json_array();
    for (size_t i = 0; i < json_array_size(tools); i++) {
        json_t *function = api_get(json_array_get(tools, i), "function");
        if (!name_of(function) || !*name_of(function) ||
            function_named(&x->tools, name_of(function)))
            return api_wrong_type("tools", "functions, each with a name of its own", error_of(x));
        MW_ALLOCATED(json_array_append(x->tools.functions, function) == 0, error_of(x));
    }
    return MW_OK;
}

static mw_status read_choice(exchange *x, const json_t *choice) {
    tool_stages *t = &x->tools;
    const char *word = choice ? json_string_value(choice) : "auto";
    if (word && !mw_is_listed("auto required", word))
        return api_wrong_type("tool_choice", "none, auto, required or a function", error_of(x));
    t->stage = !word ? TOOL_ARGUMENTS : *word == 'a' ? TOOL_TEXT : TOOL_NAME;
    t->called = word ? NULL : function_named(t, name_of(api_get(choice, "function")));
    if (!word && !t->called)
        return api_wrong_type("tool_choice", "the name of a function in tools", error_of(x));
    return MW_OK;
}

/* With one function to call, a model that knows no tools can still write its arguments. */
static mw_status read_form(exchange *x) {
    tool_stages *t = &x->tools;
    mw_error cause;
    mw_status status = find_call_form(x->server->model, api_get(x->fields, "chat_template_kwargs"),
                                      &t->form, &cause);
    t->has_form = status == MW_OK;
    if (t->has_form || t->called)
        return MW_OK;
    return mw_fail(error_of(x), status, "tools cannot be chosen freely: %s", cause.message);
}

static void choose_if_alone(tool_stages *t) {
    if (t->stage == TOOL_NAME && json_array_size(t->functions) == 1) {
        t->stage = TOOL_ARGUMENTS;
        t->called = json_array_get(t->functions, 0);
    }
}

mw_status read_tools(exchange *x) {
    const json_t *tools = api_get(x->fields, "tools"), *choice = api_get(x->fields, "tool_choice");
    if (!json_array_size(tools) ||
        (json_is_string(choice) && !strcmp(json_string_value(choice), "none")))
        return MW_OK;
    MW_TRY(read_functions(x, tools));
    MW_TRY(read_choice(x, choice));
    choose_if_alone(&x->tools);
    exchange_set(x, "tools", NULL);
    exchange_set(x, "tool_choice", NULL);
    return read_form(x);
}

/* ---- Prompts ---- */

/* The template's markers become ids. What follows the last of them stays text, and is conditioned
 * on like any prompt's end. */
static mw_status extend_prompt(exchange *x, mw_text written) {
    tool_stages *t = &x->tools;
    const mw_vocab *vocab = x->server->vocab;
    mw_tokens ids = {0};
    unsigned flags = MW_CONTINUING | MW_PARSE_SPECIAL;
    mw_status status = mw_encode(vocab, written.bytes, written.length, flags, &ids, error_of(x));
    for (size_t i = 0; status == MW_OK && i < ids.count; i++) {
        mw_piece piece = mw_vocab_piece(vocab, ids.at[i]);
        bool is_marker = piece.kind != MW_TOKEN_TEXT;
        if (is_marker && t->text.count)
            status =
                mw_encode(vocab, t->text.at, t->text.count, MW_CONTINUING, &t->ids, error_of(x));
        t->text.count *= !is_marker;
        if (is_marker ? !MW_PUSH(&t->ids, ids.at[i])
                      : !MW_APPEND(&t->text, piece.bytes, piece.length))
            status = mw_no_memory(error_of(x));
    }
    free(ids.at);
    return status;
}

static mw_status keep_chat_prompt(exchange *x) {
    api_call call;
    mw_status status =
        api_read_call(x->server->model, NULL, MW_COMPLETE, x->fields, &call, error_of(x));
    if (status == MW_OK &&
        (!MW_APPEND(&x->tools.ids, call.ids.at, call.ids.count) || !MW_RESERVE(&x->tools.text, 1) ||
         !MW_APPEND(&x->tools.text, call.text.at, call.text.count)))
        status = mw_no_memory(error_of(x));
    api_call_release(&call);
    return status;
}

static void use_kept_prompt(exchange *x) {
    static const char *const others[] = {"messages", "chat", "system", "prefill",
                                         "chat_template_kwargs"};
    for (size_t i = 0; i < MW_COUNT(others); i++)
        exchange_set(x, others[i], NULL);
    exchange_set(x, "prompt_ids", api_ids(x->tools.ids.at, x->tools.ids.count));
    exchange_set(x, "prompt", json_stringn_nocheck(x->tools.text.at, x->tools.text.count));
}

/* ---- Stages ---- */

/* Without a marker, only an opening with a tool's whole name is taken for a call. */
static mw_status stop_at_calls(exchange *x) {
    tool_stages *t = &x->tools;
    mw_text marker = call_marker(&t->form);
    json_t *stops = json_array(), *own = api_get(x->fields, "stop");
    for (size_t i = 0; !marker.length && i < json_array_size(t->functions); i++)
        json_array_append_new(stops, json_pack("s%++%", t->form.opening.at, t->form.opening.count,
                                               name_of(json_array_get(t->functions, i)),
                                               t->form.middle.at, MW_MIN(t->form.middle.count, 1)));
    if (marker.length)
        json_array_append_new(stops, json_stringn(marker.bytes, marker.length));
    t->openings = json_array_size(stops);
    if (json_is_array(own))
        json_array_extend(stops, own);
    else if (own)
        json_array_append(stops, own);
    exchange_set(x, "stop", stops);
    return exchange_add_call(x);
}

static mw_status choose_name(exchange *x) {
    json_t *names = json_array();
    for (size_t i = 0; i < json_array_size(x->tools.functions); i++)
        json_array_append(names, api_get(json_array_get(x->tools.functions, i), "name"));
    exchange_set(x, "stop", NULL);
    MW_TRY(set_rule(x, "choices", names));
    use_kept_prompt(x);
    return exchange_add_call(x);
}

/* Arguments are an object, whether or not the schema says so. */
static json_t *schema_of(const json_t *function) {
    json_t *given = api_get(function, "parameters");
    if (!given)
        return json_pack("{s{}}", "const");
    json_t *schema = json_copy(given);
    if (!api_get(schema, "type"))
        api_set_text(schema, "type", "object");
    return schema;
}

static mw_status write_arguments(exchange *x) {
    tool_stages *t = &x->tools;
    mw_bytes rest = {0};
    MW_TRY(set_rule(x, "json_schema", schema_of(t->called)));
    if (!t->has_form)
        return exchange_add_call(x);
    mw_status status = append_call_name(&t->form, name_of(t->called), &rest)
                           ? extend_prompt(x, (mw_text){rest.at, rest.count})
                           : mw_no_memory(error_of(x));
    free(rest.at);
    MW_TRY(status);
    use_kept_prompt(x);
    return exchange_add_call(x);
}

static mw_status check_free_choice(exchange *x) {
    static const char *const rules[] = {"choices", "regex", "json_schema", "grammar"};
    for (size_t i = 0; i < MW_COUNT(rules); i++)
        if (api_get(x->fields, rules[i]))
            return mw_fail(error_of(x), MW_ERROR_UNSUPPORTED,
                           "tools cannot be chosen freely beside a rule on the text");
    if (x->kept > 1)
        return api_wrong_type("n", "1, when tools are chosen freely", error_of(x));
    return MW_OK;
}

mw_status add_first_stage(exchange *x) {
    tool_stages *t = &x->tools;
    if (t->stage == TOOL_NONE)
        return exchange_add_call(x);
    MW_TRY(t->called ? MW_OK : check_free_choice(x));
    MW_TRY(keep_chat_prompt(x));
    if (t->stage == TOOL_TEXT)
        return stop_at_calls(x);
    if (!t->text.count) /* a prefill has had its preface */
        MW_TRY(extend_prompt(x, (mw_text){t->form.preface.at, t->form.preface.count}));
    MW_TRY(extend_prompt(x, (mw_text){t->form.opening.at, t->form.opening.count}));
    return t->called ? write_arguments(x) : choose_name(x);
}

bool has_next_stage(const sample *s) {
    const tool_stages *t = &s->owner->tools;
    const mw_result *result = result_of(s);
    if (t->stage == TOOL_TEXT)
        return result->finish == MW_FINISH_STOP && result->stop_index < t->openings;
    return t->stage == TOOL_NAME && result->finish == MW_FINISH_RULE;
}

static mw_status follow_text(exchange *x, const mw_result *result) {
    tool_stages *t = &x->tools;
    mw_text opening = {t->form.opening.at, t->form.opening.count}, marker = call_marker(&t->form);
    MW_ALLOCATED(MW_APPEND(&t->said, result->text, result->text_length) &&
                     MW_APPEND(&t->text, result->text, result->text_length),
                 error_of(x));
    t->called = marker.length ? NULL : json_array_get(t->functions, result->stop_index);
    t->stage = t->called ? TOOL_ARGUMENTS : TOOL_NAME;
    choose_if_alone(t);
    size_t blanks = marker.length ? (size_t)(marker.bytes - opening.bytes) : 0;
    return extend_prompt(x, mw_part(opening, blanks, opening.length));
}

mw_status add_next_stage(exchange *x) {
    tool_stages *t = &x->tools;
    const mw_result *result = result_of(x->samples);
    double left = json_number_value(api_get(x->fields, "max_tokens")) - (double)result->step_count;
    t->prompt_tokens = t->prompt_tokens ? t->prompt_tokens : result->prompt_length;
    t->earlier_tokens += result->step_count;
    if (t->stage == TOOL_NAME) {
        t->called = function_named(t, result->text);
        t->stage = TOOL_ARGUMENTS;
    } else {
        MW_TRY(follow_text(x, result));
    }
    exchange_drop_samples(x);
    x->must_fit = false;
    exchange_set(x, "max_tokens", json_integer((json_int_t)fmax(left, 1)));
    exchange_set(x, "choices", NULL);
    exchange_set(x, "stop", NULL);
    MW_TRY(t->called ? write_arguments(x) : choose_name(x));
    return exchange_make_samples(x);
}

/* ---- The answer ---- */

static json_t *call_id(const sample *s) {
    static const char digits[] = "0123456789abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ";
    char id[ID_LENGTH];
    uint64_t number = mw_mix(s->owner->id, s->run->index);
    for (size_t i = 0; i < sizeof id; i++, number /= sizeof digits - 1)
        id[i] = digits[number % (sizeof digits - 1)];
    return json_stringn(id, sizeof id);
}

void make_tool_call(const sample *s, json_t *message, bool begins) {
    const exchange *x = s->owner;
    json_t *call = json_object(), *function = json_object();
    if (x->streams)
        api_set_count(call, "index", 0);
    if (begins) {
        api_set(call, "id", call_id(s));
        api_set_text(call, "type", "function");
        api_set_text(function, "name", name_of(x->tools.called));
    }
    json_object_set(function, "arguments", json_object_get(message, "content"));
    api_set(call, "function", function);
    bool has_text = x->tools.said.count && !x->streams;
    api_set(message, "content",
            has_text ? api_string(x->tools.said.at, x->tools.said.count) : json_null());
    api_set(message, "tool_calls", json_pack("[o]", call));
}
