#include "tools.h"

#include "text/encode.h"

enum {
    MOST_TOOLS = 240, /* each may need a stop string, of which a request has 256 */
    ID_LENGTH = 9     /* of letters and digits; Mistral's templates take no other */
};

static const tool_function *function_named(const tool_stages *t, const char *name) {
    for (size_t i = 0; name && i < t->functions.count; i++)
        if (!strcmp(t->functions.at[i].name, name))
            return &t->functions.at[i];
    return NULL;
}

/* ---- The request ---- */

static const char *name_of(const json_t *function) {
    return json_string_value(api_get(function, "name"));
}

/* Arguments are an object, whether or not the schema says so. NULL if memory is short. */
static char *schema_of(const json_t *function) {
    json_t *given = api_get(function, "parameters");
    if (!given)
        return strdup("{\"const\":{}}");
    if (json_is_string(given))
        return strdup(json_string_value(given));
    json_t *schema = json_copy(given);
    if (!api_get(schema, "type"))
        api_set_text(schema, "type", "object");
    return api_dump_exactly(schema);
}

static mw_status read_functions(exchange *x, const json_t *tools) {
    tool_stages *t = &x->tools;
    if (json_array_size(tools) > MOST_TOOLS)
        return mw_fail(error_of(x), MW_ERROR_LIMIT, "tools may have at most %d entries",
                       MOST_TOOLS);
    MW_ALLOCATED(MW_RESERVE(&t->functions, json_array_size(tools)), error_of(x));
    for (size_t i = 0; i < json_array_size(tools); i++) {
        const json_t *function = api_get(json_array_get(tools, i), "function");
        const char *name = name_of(function);
        if (!name || !*name || function_named(t, name))
            return api_wrong_type("tools", "functions, each with a name of its own", error_of(x));
        char *schema = schema_of(function);
        MW_ALLOCATED(schema, error_of(x));
        t->functions.at[t->functions.count++] = (tool_function){name, schema};
    }
    return MW_OK;
}

static mw_status read_choice(exchange *x, const json_t *choice) {
    tool_stages *t = &x->tools;
    const char *word = choice ? json_string_value(choice) : "auto";
    if (!word) {
        t->stage = TOOL_ARGUMENTS;
        t->called = function_named(t, name_of(api_get(choice, "function")));
        if (!t->called)
            return api_wrong_type("tool_choice", "the name of a function in tools", error_of(x));
    } else if (!strcmp(word, "auto")) {
        t->stage = TOOL_TEXT;
    } else if (!strcmp(word, "required")) {
        t->stage = TOOL_NAME;
    } else {
        return api_wrong_type("tool_choice", "none, auto, required or a function", error_of(x));
    }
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
    if (t->stage == TOOL_NAME && t->functions.count == 1) {
        t->stage = TOOL_ARGUMENTS;
        t->called = t->functions.at;
    }
}

mw_status read_tools(exchange *x) {
    const json_t *tools = api_get(x->fields, "tools"), *choice = api_get(x->fields, "tool_choice");
    if (!json_array_size(tools) || api_is_text(choice, "none"))
        return MW_OK;
    MW_TRY(read_functions(x, tools));
    MW_TRY(read_choice(x, choice));
    choose_if_alone(&x->tools);
    return read_form(x);
}

/* ---- The prompt ---- */

static mw_status append_token(exchange *x, mw_token id) {
    api_call *chat = &x->tools.chat;
    const mw_vocab *vocab = x->server->vocab;
    mw_piece piece = mw_vocab_piece(vocab, id);
    if (piece.kind == MW_TOKEN_TEXT) {
        MW_ALLOCATED(MW_APPEND(&chat->text, piece.bytes, piece.length), error_of(x));
        return MW_OK;
    }
    if (chat->text.count)
        MW_TRY(mw_encode(vocab, chat->text.at, chat->text.count, MW_CONTINUING, &chat->ids,
                         error_of(x)));
    chat->text.count = 0;
    MW_ALLOCATED(MW_PUSH(&chat->ids, id), error_of(x));
    return MW_OK;
}

/* The template's markers become ids. What follows the last of them stays text, and is conditioned
 * on like any prompt's end. */
static mw_status extend_prompt(exchange *x, mw_text written) {
    mw_tokens ids = {0};
    mw_status status = mw_encode(x->server->vocab, written.bytes, written.length,
                                 MW_CONTINUING | MW_PARSE_SPECIAL, &ids, error_of(x));
    for (size_t i = 0; status == MW_OK && i < ids.count; i++)
        status = append_token(x, ids.at[i]);
    free(ids.at);
    return status;
}

/* ---- Stages ---- */

/* A call for the prompt as it now stands, with the request's settings. */
static mw_status begin_stage(exchange *x, api_call **call) {
    MW_TRY(exchange_new_call(x, call));
    return api_copy_call(&x->tools.chat, *call, error_of(x));
}

static mw_status stop_at_name(exchange *x, mw_settings *settings, const char *name) {
    const call_form *form = &x->tools.form;
    mw_bytes stop = {0};
    bool has_room = MW_APPEND(&stop, form->opening.at, form->opening.count) &&
                    MW_APPEND(&stop, name, strlen(name)) &&
                    MW_APPEND(&stop, form->middle.at, MW_MIN(form->middle.count, 1));
    mw_status status = has_room ? mw_settings_add_stop(settings, stop.at, stop.count, error_of(x))
                                : mw_no_memory(error_of(x));
    free(stop.at);
    return status;
}

/* The openings of calls come before the request's own stops. Without a marker, only an opening with
 * a tool's whole name is taken for a call. */
static mw_status write_text(exchange *x) {
    tool_stages *t = &x->tools;
    const mw_strings *own = &t->chat.settings->stops;
    mw_text marker = call_marker(&t->form);
    api_call *call;
    MW_TRY(begin_stage(x, &call));
    mw_strings_clear(&call->settings->stops);
    if (marker.length)
        MW_TRY(mw_settings_add_stop(call->settings, marker.bytes, marker.length, error_of(x)));
    for (size_t i = 0; !marker.length && i < t->functions.count; i++)
        MW_TRY(stop_at_name(x, call->settings, t->functions.at[i].name));
    t->openings = call->settings->stops.ends.count;
    for (size_t i = 0; i < own->ends.count; i++)
        MW_ALLOCATED(mw_strings_add(&call->settings->stops, mw_string_at(own, i)), error_of(x));
    return exchange_plan_call(x, call);
}

static mw_status choose_name(exchange *x) {
    tool_stages *t = &x->tools;
    api_call *call;
    mw_strings_clear(&t->chat.settings->stops);
    MW_TRY(begin_stage(x, &call));
    for (size_t i = 0; i < t->functions.count; i++) {
        const char *name = t->functions.at[i].name;
        MW_TRY(mw_settings_add_choice(call->settings, name, strlen(name), error_of(x)));
    }
    return exchange_plan_call(x, call);
}

static mw_status write_name(exchange *x) {
    mw_bytes name = {0};
    mw_status status = append_call_name(&x->tools.form, x->tools.called->name, &name)
                           ? extend_prompt(x, mw_text_of(name))
                           : mw_no_memory(error_of(x));
    free(name.at);
    return status;
}

static mw_status write_arguments(exchange *x) {
    tool_stages *t = &x->tools;
    const char *schema = t->called->schema;
    mw_bytes given = t->chat.settings->json_schema;
    api_call *call;
    if (given.at && !mw_same_text(mw_text_of(given), mw_string_text(schema)))
        return mw_fail(error_of(x), MW_ERROR_ARGUMENT, "two fields give a json_schema");
    if (t->has_form)
        MW_TRY(write_name(x));
    MW_TRY(begin_stage(x, &call));
    MW_TRY(
        mw_settings_set_rule(call->settings, "json_schema", schema, strlen(schema), error_of(x)));
    return exchange_plan_call(x, call);
}

static mw_status check_free_choice(exchange *x) {
    if (mw_rule_count(x->tools.chat.settings))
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
    MW_TRY(exchange_read_call(x, &t->chat));
    if (!t->called)
        MW_TRY(check_free_choice(x));
    if (t->stage == TOOL_TEXT)
        return write_text(x);
    if (t->has_form) {
        if (!t->chat.text.count) /* a prefill has had its preface */
            MW_TRY(extend_prompt(x, mw_text_of(t->form.preface)));
        MW_TRY(extend_prompt(x, mw_text_of(t->form.opening)));
        t->chat.prefill.count = 0; /* it is no part of the arguments */
    }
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
    mw_text opening = mw_text_of(t->form.opening), marker = call_marker(&t->form);
    MW_ALLOCATED(MW_APPEND(&t->said, result->text, result->text_length) &&
                     MW_APPEND(&t->chat.text, result->text, result->text_length),
                 error_of(x));
    if (!marker.length) { /* the stop string had the name */
        t->stage = TOOL_ARGUMENTS;
        t->called = &t->functions.at[result->stop_index];
        return extend_prompt(x, opening);
    }
    t->stage = TOOL_NAME;
    choose_if_alone(t);
    size_t blanks = (size_t)(marker.bytes - opening.bytes); /* which the model has written */
    return extend_prompt(x, mw_part(opening, blanks, opening.length));
}

mw_status add_next_stage(exchange *x) {
    tool_stages *t = &x->tools;
    mw_settings *settings = t->chat.settings;
    const mw_result *result = result_of(x->samples);
    if (!t->prompt_tokens)
        t->prompt_tokens = result->prompt_length;
    t->earlier_tokens += result->step_count;
    settings->max_tokens = fmax(settings->max_tokens - (double)result->step_count, 1);
    mw_strings_clear(&settings->stops);
    t->chat.prefill.count = 0;
    x->must_fit = false;
    if (t->stage == TOOL_NAME) {
        t->called = function_named(t, result->text);
        t->stage = TOOL_ARGUMENTS;
    } else {
        MW_TRY(follow_text(x, result));
    }
    exchange_drop_samples(x);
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
        api_set_text(function, "name", x->tools.called->name);
    }
    json_object_set(function, "arguments", json_object_get(message, "content"));
    api_set(call, "function", function);
    bool has_text = x->tools.said.count && !x->streams;
    api_set(message, "content",
            has_text ? api_string(x->tools.said.at, x->tools.said.count) : json_null());
    api_set(message, "tool_calls", json_pack("[o]", call));
}
