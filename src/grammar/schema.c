/* A JSON Schema as GBNF. docs/rules.md says what is taken. */
#include "grammar/grammar.h"

#include "base/limits.h"
#include "grammar/numbers.h"
#include "grammar/translation.h"
#include "text/characters.h"

#define PLAIN "[ !#-\\u005B\\u005D-\\uD7FF\\uE000-\\U0010FFFF]"

/* Numbers have a length, so that a model cannot write digits for ever. A string's rest is a rule
 * that ends in itself, since XGrammar can then judge nearly all tokens once and for all. */
static const char COMMON_RULES[] =
    "value ::= object | array | string | number | \"true\" | \"false\" | \"null\"\n"
    "object ::= \"{\" (string \": \" value (\", \" string \": \" value)*)? \"}\"\n"
    "array ::= \"[\" (value (\", \" value)*)? \"]\"\n"
    "integer ::= \"0\" | \"-\"? [1-9] [0-9]{0,19}\n"
    "number ::= (integer | \"-0\") (\".\" [0-9]{1,17})? ([eE] [+\\-]? [0-9] [0-9]?)?\n"
    "string ::= \"\\\"\" rest\n"
    "rest ::= \"\\\"\" | " PLAIN " rest | \"\\\\\" escape rest (= [,:}\\]])\n"
    "character ::= " PLAIN " | \"\\\\\" escape\n"
    "escape ::= [\"\\\\/bfnrt] | \"u\" ([0-9a-ce-fA-CE-F] hex | [dD] [0-7]) hex hex | "
    "\"u\" [dD] [89abAB] hex hex \"\\\\u\" [dD] [c-fC-F] hex hex\n"
    "hex ::= [0-9a-fA-F]";

/* ---- Listed values ---- */

static void write_value(mw_translation *t, const mw_json *value) {
    bool is_object = value->type == MW_JSON_OBJECT;
    if (value->type == MW_JSON_STRING) {
        mw_write_json_string(t, value->text);
    } else if (!is_object && value->type != MW_JSON_ARRAY) {
        mw_write(&t->out, "%.*s", (int)value->text.length, value->text.bytes);
    } else {
        mw_write(&t->out, is_object ? "{" : "[");
        for (const mw_json *member = value->first; member; member = member->next) {
            if (is_object) {
                mw_write_json_string(t, member->key);
                mw_write(&t->out, ": ");
            }
            write_value(t, member);
            mw_write(&t->out, "%s", member->next ? ", " : "");
        }
        mw_write(&t->out, is_object ? "}" : "]");
    }
}

static mw_status write_listed(mw_translation *t, const mw_json *keyword, bool many) {
    unsigned allowed = mw_declared_types(keyword->parent), written = 0;
    for (const mw_json *value = many ? keyword->first : keyword; value;
         value = many ? value->next : NULL) {
        if (!(value->type & allowed))
            continue;
        mw_write(&t->out, written ? " | \"" : "\"");
        write_value(t, value);
        mw_write(&t->out, "\"");
        written |= value->type;
    }
    if (!written)
        return mw_refuse_keyword(t, keyword, "allows no value");
    return mw_check_alone(t, keyword, written);
}

/* ---- Other schemas ---- */

static mw_status write_union(mw_translation *t, const mw_json *keyword) {
    bool exclusive = !strcmp(keyword->key.bytes, "oneOf");
    if (!keyword->first || (!strcmp(keyword->key.bytes, "allOf") && keyword->first->next))
        return mw_refuse_keyword(t, keyword,
                                 keyword->first ? "can be enforced only with one schema"
                                                : "must not be empty");
    size_t count = 0;
    for (const mw_json *each = keyword->first; each; each = each->next) {
        if (exclusive && ++count > MW_MAX_ONE_OF)
            return mw_refuse_keyword(t, keyword, "may have at most " MW_TEXT_OF(MW_MAX_ONE_OF));
        for (const mw_json *other = keyword->first; exclusive && other != each; other = other->next)
            if (!mw_are_disjoint(t, each, other))
                return mw_refuse_keyword(
                    t, keyword, "cannot be enforced, as its schemas may overlap; use anyOf");
        mw_write_subschema(t, each);
        mw_write(&t->out, "%s", each->next ? " | " : "");
    }
    return MW_OK;
}

static mw_status write_others(mw_translation *t, const mw_json *keyword) {
    const mw_json *type = mw_json_get(keyword->parent, "type");
    MW_TRY(mw_check_alone(t, keyword, MW_JSON_ANY));
    const mw_json *target = mw_follow_reference(t, keyword);
    if (keyword->type == MW_JSON_STRING && !target)
        return mw_refuse_keyword(t, keyword, "must point into this schema, as #/$defs/NAME does");
    for (const mw_json *each = target ? target : keyword->first; type && each;
         each = target ? NULL : each->next)
        if (mw_declared_types(each) & ~mw_declared_types(keyword->parent))
            return mw_refuse_keyword(t, type, "must be repeated in the schemas that it covers");
    if (!target)
        return write_union(t, keyword);
    mw_write_subschema(t, target);
    return MW_OK;
}

/* ---- Types ---- */

static mw_status write_number(mw_translation *t, const mw_json *schema, bool whole) {
    static const char *const names[] = {"minimum", "maximum", "exclusiveMinimum",
                                        "exclusiveMaximum"};
    mw_bound bounds[] = {mw_widest_bound(false), mw_widest_bound(true)};
    const mw_json *last = NULL;
    for (size_t i = 0; i < MW_COUNT(names); i++) {
        const mw_json *keyword = mw_json_get(schema, names[i]);
        if (keyword)
            mw_bound_tighten(&bounds[i % 2], i % 2, keyword->text, i >= 2);
        last = keyword ? keyword : last;
    }
    if (!last)
        mw_write(&t->out, whole ? "integer" : "number");
    else if (!mw_numbers_write(bounds[0], bounds[1], whole, &t->out))
        return mw_refuse_keyword(t, last, "leaves no number that could be written");
    return MW_OK;
}

static mw_status write_type(mw_translation *t, const mw_json *schema, unsigned type) {
    switch (type) {
    case MW_JSON_NULL:
    case MW_JSON_BOOLEAN:
        mw_write(&t->out, type == MW_JSON_NULL ? "\"null\"" : "\"true\" | \"false\"");
        return MW_OK;
    case MW_JSON_STRING:
        return mw_write_string(t, schema);
    case MW_JSON_ARRAY:
        return mw_write_array(t, schema);
    case MW_JSON_OBJECT:
        return mw_write_object(t, schema);
    default:
        return write_number(t, schema, type == MW_JSON_INTEGER);
    }
}

static mw_status write_types(mw_translation *t, const mw_json *schema) {
    unsigned types =
        mw_json_get(schema, "type") ? mw_declared_types(schema) : mw_likely_types(schema);
    if (types & MW_JSON_FRACTION) /* that rule writes whole numbers too */
        types &= ~(unsigned)MW_JSON_INTEGER;
    for (unsigned type = 1; type <= types; type *= 2) {
        if (!(types & type))
            continue;
        mw_write(&t->out, "%s", types & (type - 1) ? " | " : "");
        MW_TRY(write_type(t, schema, type));
    }
    return MW_OK;
}

static mw_status write_schema(mw_translation *t, const mw_json *schema) {
    static const char *const others[] = {"$ref", "anyOf", "oneOf", "allOf"};
    if (mw_json_is(schema, MW_JSON_BOOLEAN, "true")) {
        mw_write_subschema(t, NULL);
        return MW_OK;
    }
    if (schema->type != MW_JSON_OBJECT)
        return mw_refuse_keyword(
            t, schema, schema->type == MW_JSON_BOOLEAN ? "allows no value" : "is not a schema");
    MW_TRY(mw_check_keywords(t, schema));
    for (size_t i = 0; i < MW_COUNT(others); i++)
        if (mw_json_get(schema, others[i]))
            return write_others(t, mw_json_get(schema, others[i]));
    if (mw_json_get(schema, "const"))
        return write_listed(t, mw_json_get(schema, "const"), false);
    if (mw_json_get(schema, "enum"))
        return write_listed(t, mw_json_get(schema, "enum"), true);
    return write_types(t, schema);
}

static mw_status translate(mw_translation *t, mw_text schema) {
    MW_TRY(mw_json_parse(schema, &t->tree, t->error));
    t->wanted = calloc(t->tree.count, sizeof *t->wanted);
    t->queue = calloc(t->tree.count, sizeof *t->queue);
    MW_ALLOCATED(t->wanted && t->queue, t->error);
    mw_write(&t->out, "root ::= ");
    mw_write_subschema(t, t->tree.values);
    for (size_t i = 0; i < t->queued; i++) {
        mw_write(&t->out, "\nschema%zu ::= ", t->queue[i]);
        MW_TRY(write_schema(t, &t->tree.values[t->queue[i]]));
    }
    for (size_t left = t->most_left; left > 0; left--)
        mw_write(&t->out, "\nleft%zu ::= \"\\\"\" | %s left%zu | \"\\\\\" escape left%zu", left,
                 PLAIN, left - 1, left - 1);
    mw_write(&t->out, "\nleft0 ::= \"\\\"\"\n%s", COMMON_RULES);
    return MW_OK;
}

mw_status mw_grammar_from_schema(mw_text schema, mw_bytes *gbnf, mw_error *error) {
    mw_translation t = {.out.text = gbnf, .error = error};
    mw_status status = translate(&t, schema);
    mw_json_release(&t.tree);
    free(t.wanted);
    free(t.queue);
    return mw_writer_finish(&t.out, status, error);
}
