#include "chat/calls.h"

#include "chat/markup.h"
#include "chat/stage.h"
#include "text/characters.h"

static mw_call *last_call(const mw_reply *r) {
    return &r->calls.at[r->calls.count - 1];
}

static mw_status add_json(mw_reply *r, const char *json) {
    MW_ALLOCATED(MW_APPEND(&last_call(r)->arguments, json, strlen(json)), r->error);
    return MW_OK;
}

bool mw_call_take(mw_reply *r, mw_text text) {
    const mw_json_part *part = &r->settings.json_part;
    r->is_short_of_memory = !mw_translate(part, &r->notation, text, &last_call(r)->arguments);
    return !r->is_short_of_memory && !(part->notation == MW_BARE_STRING && r->notation.is_whole);
}

static mw_form_states past(const mw_reply *r, mw_state_kind hole) {
    return mw_form_past(r->chat->form, r->states, hole);
}

/* ---- Stages under the tool's schema ---- */

static mw_status begin_under_schema(mw_reply *r, mw_stage stage) {
    const char *schema = last_call(r)->tool->schema;
    MW_TRY(mw_stage_begin(r, stage));
    r->notation = (mw_notation_state){0};
    return mw_settings_set_rule(&r->settings, "json_schema", schema, strlen(schema), r->error);
}

static mw_status write_arguments(mw_reply *r) {
    mw_json_part *part = &r->settings.json_part;
    mw_text quote = r->chat->has_calls ? r->chat->form->quote : (mw_text){"", 0};
    MW_TRY(begin_under_schema(r, MW_STAGE_ARGUMENTS));
    part->notation = quote.length ? MW_BARE_KEYS : MW_WHOLE_JSON;
    MW_ALLOCATED(MW_APPEND(&part->quote, quote.bytes, quote.length), r->error);
    return mw_stage_plan(r, &r->plan);
}

/* A key or a string ends at the markup that must follow it. */
static mw_status write_part(mw_reply *r, mw_stage stage, mw_state_kind hole) {
    mw_json_part *part = &r->settings.json_part;
    MW_TRY(begin_under_schema(r, stage));
    part->notation = stage == MW_STAGE_VALUE ? MW_JSON_VALUE : MW_BARE_STRING;
    if (part->notation == MW_BARE_STRING) {
        MW_TRY(add_json(r, "\""));
        MW_ALLOCATED(mw_append_forced_markup(r->chat->form, past(r, hole), &part->quote), r->error);
        if (!part->quote.count)
            return mw_fail(r->error, MW_ERROR_UNSUPPORTED,
                           "this model's chat template does not show where an argument ends");
    }
    MW_ALLOCATED(mw_set_bytes(&part->before, mw_text_of(last_call(r)->arguments)), r->error);
    return mw_stage_plan(r, &r->plan);
}

/* ---- What the schema allows next ---- */

static void close_reader(mw_reply *r) {
    mw_reader_close(&r->reader);
    mw_plan_drop(r->schema);
    r->reader = (mw_reader){0};
    r->schema = NULL;
}

static mw_status open_reader(mw_reply *r) {
    close_reader(r);
    MW_TRY(begin_under_schema(r, MW_STAGE_ARGUMENTS));
    MW_TRY(mw_stage_plan(r, &r->schema));
    if (!r->schema)
        return MW_OK;
    if (r->schema->late)
        return mw_reply_finish(r, MW_FINISH_DEADLINE);
    return mw_reader_open(&r->reader, &r->schema->setup.constraints.recognizer, r->error);
}

static bool may_follow(mw_reply *r, mw_text json) {
    mw_text all = mw_text_of(last_call(r)->arguments);
    return mw_reader_read(&r->reader, mw_part(all, r->reader.length, all.length)) &&
           mw_reader_reach(&r->reader, json) == json.length;
}

static bool may_start_with_any(mw_reply *r, const char *bytes) {
    for (const char *byte = bytes; *byte; byte++)
        if (may_follow(r, (mw_text){byte, 1}))
            return true;
    return false;
}

/* Where a string or another value may stand, bare text is the other value if it can be read so. */
static bool means_json(mw_reply *r, mw_text text) {
    size_t length = mw_scalar_length(text);
    if (!length)
        return text.length && strchr("[{", *text.bytes) && may_follow(r, mw_part(text, 0, 1));
    mw_form_states after = mw_form_after(r->chat->form, past(r, MW_VALUE_HOLE),
                                         mw_part(text, length, MW_MIN(length + 1, text.length)));
    size_t start = r->reader.length;
    bool is_json = mw_kinds_at(r->chat->form, after) &&
                   mw_reader_read(&r->reader, mw_part(text, 0, length)) &&
                   (mw_reader_reach(&r->reader, mw_string_text(",")) ||
                    mw_reader_reach(&r->reader, mw_string_text("}")));
    mw_reader_back_to(&r->reader, start);
    return is_json;
}

/* ---- The markup between the holes ---- */

static mw_status meet_dead_end(mw_reply *r) {
    return mw_fail(r->error, MW_ERROR_DEAD_END,
                   "the call that the model has begun cannot be finished in its template's form");
}

static mw_status close_call(mw_reply *r) {
    if (!r->calls.count || last_call(r)->is_whole)
        return MW_OK;
    mw_validation found = {MW_YES, false};
    MW_TRY(add_json(r, "}"));
    if (mw_schema_needs_validator(r->schema->settings.schema))
        MW_TRY(mw_schema_validate(r->schema->settings.schema, mw_text_of(last_call(r)->arguments),
                                  true, &found, r->error));
    last_call(r)->is_whole = true;
    return found.is_valid == MW_YES ? MW_OK : meet_dead_end(r);
}

/* Nobody needs the markup after the last call, unless it is how the model says that it was the
 * last. */
static mw_status go_on_or_end(mw_reply *r, mw_form_states from, unsigned goals) {
    if (goals & MW_FORM_END && r->chat->takes_several_calls)
        goals |= MW_NAME_HOLE;
    if (!(goals & MW_KEY_HOLE) && goals & MW_FORM_END)
        MW_TRY(close_call(r));
    if (goals & MW_FORM_END && !(mw_kinds_ahead(r->chat->form, from) & goals & ~MW_FORM_END))
        return mw_reply_finish(r, MW_FINISH_RULE);
    return mw_markup_begin(r, from, goals);
}

static mw_status write_next_argument(mw_reply *r, mw_form_states from) {
    bool is_first = last_call(r)->arguments.count == 1;
    unsigned goals = 0;
    if (may_follow(r, mw_string_text(is_first ? "\"" : ", \"")))
        goals |= MW_KEY_HOLE;
    if (may_follow(r, mw_string_text("}")))
        goals |= MW_FORM_END;
    return go_on_or_end(r, from, goals);
}

static mw_status open_call(mw_reply *r, const mw_tool *tool) {
    MW_ALLOCATED(MW_PUSH(&r->calls, ((mw_call){.tool = tool})), r->error);
    return MW_OK;
}

static mw_status follow_name(mw_reply *r, mw_text name) {
    mw_form_states from = past(r, MW_NAME_HOLE);
    const mw_tool *tool = mw_tool_named(&r->chat->tools, name);
    if (!tool)
        return meet_dead_end(r);
    MW_TRY(open_call(r, tool));
    if (mw_kinds_ahead(r->chat->form, from) & MW_ARGUMENTS_HOLE)
        return mw_markup_begin(r, from, MW_ARGUMENTS_HOLE);
    MW_TRY(add_json(r, "{"));
    MW_TRY(open_reader(r));
    return r->stage == MW_STAGE_END ? MW_OK : write_next_argument(r, from);
}

static mw_form_states past_string(const mw_reply *r, mw_state_kind hole) {
    return mw_form_after(r->chat->form, past(r, hole), mw_text_of(r->settings.json_part.quote));
}

static mw_status follow_key(mw_reply *r, mw_text text) {
    mw_form_states from = past_string(r, MW_KEY_HOLE);
    bool has_bare_strings = mw_kinds_ahead(r->chat->form, from) & MW_STRING_HOLE;
    unsigned goals = 0;
    text.length -= MW_MIN(r->settings.json_part.quote.count, text.length);
    MW_ALLOCATED(mw_set_bytes(&r->key, text), r->error);
    MW_TRY(add_json(r, ": "));
    if (has_bare_strings && may_start_with_any(r, "\""))
        goals |= MW_STRING_HOLE;
    if (!has_bare_strings || may_start_with_any(r, "[{-0123456789tfn"))
        goals |= MW_VALUE_HOLE;
    return mw_markup_begin(r, from, goals);
}

/* ---- The holes ---- */

static mw_status choose_name(mw_reply *r) {
    const mw_tools *tools = &r->chat->tools;
    MW_TRY(mw_stage_begin(r, MW_STAGE_NAME));
    for (const mw_tool *tool = tools->all.at; tool < tools->all.at + tools->all.count; tool++)
        if (tool->is_allowed)
            MW_TRY(mw_settings_add_choice(&r->settings, tool->name, strlen(tool->name), r->error));
    return mw_stage_plan(r, &r->plan);
}

static bool may_begin_name(const mw_tools *tools, mw_text text) {
    for (size_t i = 0; text.length && i < tools->all.count; i++)
        if (*tools->all.at[i].name == *text.bytes)
            return true;
    return false;
}

/* Which of the goals at which the markup has arrived is the one that the model means. */
static unsigned choose_hole(mw_reply *r) {
    unsigned kinds = mw_kinds_at(r->chat->form, r->states) & (r->markup.goals | MW_SAID_AGAIN);
    mw_text text = mw_text_past_markup(r);
    if (kinds == (MW_STRING_HOLE | MW_VALUE_HOLE))
        return means_json(r, text) ? MW_VALUE_HOLE : MW_STRING_HOLE;
    if (kinds == (MW_NAME_HOLE | MW_FORM_END))
        return may_begin_name(&r->chat->tools, text) ? MW_NAME_HOLE : MW_FORM_END;
    return kinds & -kinds; /* the first */
}

static mw_status say_again(mw_reply *r, mw_state_kind hole, mw_text text) {
    MW_ALLOCATED(mw_stage_add(r, &(mw_chunk){.text = text.bytes, .length = text.length}), r->error);
    return mw_markup_begin(r, past(r, hole), r->markup.goals);
}

static mw_status fill_hole(mw_reply *r) {
    if (!r->markup.has_arrived)
        return meet_dead_end(r);
    r->states = r->markup.arrival.states;
    unsigned hole = choose_hole(r);
    mw_reply_keep(r, r->markup.arrival.length);
    switch (hole) {
    case MW_SAME_NAME:
        return say_again(r, MW_SAME_NAME, mw_string_text(last_call(r)->tool->name));
    case MW_SAME_KEY:
        return say_again(r, MW_SAME_KEY, mw_text_of(r->key));
    case MW_ARGUMENTS_HOLE:
        return write_arguments(r);
    case MW_KEY_HOLE:
        MW_TRY(add_json(r, last_call(r)->arguments.count > 1 ? ", " : ""));
        return write_part(r, MW_STAGE_KEY, MW_KEY_HOLE);
    case MW_STRING_HOLE:
        return write_part(r, MW_STAGE_STRING, MW_STRING_HOLE);
    case MW_VALUE_HOLE:
        return write_part(r, MW_STAGE_VALUE, MW_VALUE_HOLE);
    case MW_NAME_HOLE:
        MW_TRY(close_call(r));
        return choose_name(r);
    default:
        MW_TRY(close_call(r));
        return mw_reply_finish(r, MW_FINISH_RULE);
    }
}

mw_status mw_call_go_on(mw_reply *r) {
    if (r->stage == MW_STAGE_MARKUP)
        return fill_hole(r);
    mw_reply_keep(r, r->text.count - r->notation.surplus); /* and less any end token */
    r->notation.surplus = 0;
    mw_text text = mw_part(mw_text_of(r->text), r->stage_begin, r->text.count);
    switch (r->stage) {
    case MW_STAGE_NAME:
        return follow_name(r, text);
    case MW_STAGE_KEY:
        return follow_key(r, text);
    case MW_STAGE_STRING:
        return write_next_argument(r, past_string(r, MW_STRING_HOLE));
    case MW_STAGE_VALUE:
        return write_next_argument(r, past(r, MW_VALUE_HOLE));
    default:
        last_call(r)->is_whole = true;
        if (!r->chat->has_calls)
            return mw_reply_finish(r, MW_FINISH_RULE);
        return go_on_or_end(r, past(r, MW_ARGUMENTS_HOLE), MW_FORM_END);
    }
}

mw_status mw_call_without_markup(mw_reply *r) {
    const mw_tool *tool = r->chat->tools.all.at;
    while (!tool->is_allowed)
        tool++;
    MW_TRY(open_call(r, tool));
    return write_arguments(r);
}

bool mw_calls_are_whole(const mw_reply *r) {
    return r->calls.count && last_call(r)->is_whole && r->markup.goals & MW_FORM_END &&
           mw_kinds_ahead(r->chat->form, r->markup.states) & MW_FORM_END;
}

void mw_calls_release(mw_reply *r) {
    close_reader(r);
    for (size_t i = 0; i < r->calls.count; i++)
        free(r->calls.at[i].arguments.at);
    free(r->calls.at);
    free(r->key.at);
}
