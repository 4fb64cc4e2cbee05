/* A schema's arrays and objects. Their spacing is fixed, so that it is forced text, and so that a
 * small model cannot write blanks for ever. */
#include "grammar/translation.h"

#include "base/limits.h"

static bool is_false(const mw_json *schema) {
    return mw_json_is(schema, MW_JSON_BOOLEAN, "false");
}

static size_t less(size_t count, size_t taken) {
    return count == MW_NO_MOST ? count : count - MW_MIN(count, taken);
}

/* ---- Arrays ---- */

mw_status mw_write_array(mw_translation *t, const mw_json *schema) {
    const mw_json *prefix = mw_json_get(schema, "prefixItems"),
                  *rest = mw_json_get(schema, "items");
    const mw_json *item = prefix ? prefix->first : NULL;
    size_t least = 0, most = MW_NO_MOST, count = 0, optional = 0;
    MW_TRY(mw_read_count(t, schema, "minItems", &least));
    MW_TRY(mw_read_count(t, schema, "maxItems", &most));
    mw_write(&t->out, "\"[\"");
    /* The first item goes with those of the prefix, since no comma comes before it. */
    for (; count < most && (item || !count) && !is_false(item ? item : rest); count++) {
        optional += count >= least;
        mw_write(&t->out, "%s%s", count >= least ? " (" : " ", count ? "\", \" " : "");
        mw_write_subschema(t, item ? item : rest);
        item = item ? item->next : NULL;
        if (optional > MW_MAX_RULE_DEPTH)
            return mw_refuse_keyword(t, prefix, "has too many optional items");
    }
    if (item || is_false(rest))
        most = MW_MIN(most, count);
    if (least > most)
        return mw_refuse_keyword(t, mw_json_get(schema, "minItems"), "is more than can be");
    if (count < most) {
        mw_write(&t->out, " (\", \" ");
        mw_write_subschema(t, rest);
        mw_write(&t->out, ")");
        mw_write_repeats(&t->out, less(least, count), less(most, count));
    }
    while (optional-- > 0)
        mw_write(&t->out, ")?");
    mw_write(&t->out, " \"]\"");
    return MW_OK;
}

/* ---- Objects with any keys ---- */

static mw_status write_entry(mw_translation *t, const mw_json *names, const mw_json *values) {
    const mw_json *target = mw_json_get(names, "$ref");
    target = target ? mw_follow_reference(t, target) : names;
    bool lists = mw_json_get(names, "enum") || mw_json_get(names, "const");
    if (names && mw_declared_types(target) != MW_JSON_STRING &&
        (lists || target != names || mw_likely_types(names) != MW_JSON_STRING))
        return mw_refuse_keyword(t, names, "can be enforced only with the type string");
    if (names)
        mw_write_subschema(t, names);
    else
        mw_write(&t->out, "string");
    mw_write(&t->out, " \": \" ");
    mw_write_subschema(t, values);
    return MW_OK;
}

static mw_status write_map(mw_translation *t, const mw_json *schema, size_t least, size_t most) {
    const mw_json *names = mw_json_get(schema, "propertyNames");
    const mw_json *values = mw_json_get(schema, "additionalProperties");
    if (is_false(values))
        most = 0;
    if (least > MW_MIN(most, 1)) /* a key may come twice, and then counts once */
        return mw_refuse_keyword(t, mw_json_get(schema, "minProperties"), "cannot be enforced");
    mw_write(&t->out, most ? "\"{\" (" : "\"{}\"");
    if (!most)
        return MW_OK;
    MW_TRY(write_entry(t, names, values));
    mw_write(&t->out, " (\", \" ");
    MW_TRY(write_entry(t, names, values));
    mw_write(&t->out, ")");
    mw_write_repeats(&t->out, 0, less(most, 1));
    mw_write(&t->out, least ? ") \"}\"" : ")? \"}\"");
    return MW_OK;
}

/* ---- Objects with listed keys, which come in the schema's order and with no others ---- */

typedef struct {
    mw_text name;
    const mw_json *schema;
    bool required;
} property;

typedef MW_ARRAY(property) properties;

static bool has_property(const properties *list, mw_text name) {
    for (size_t i = 0; i < list->count; i++)
        if (mw_same_text(list->at[i].name, name))
            return true;
    return false;
}

static mw_status list_properties(mw_translation *t, const mw_json *schema, properties *list) {
    const mw_json *listed = mw_json_get(schema, "properties");
    const mw_json *required = mw_json_get(schema, "required");
    for (const mw_json *each = listed ? listed->first : NULL; each; each = each->next) {
        property own = {each->key, each, mw_is_written(schema, each)};
        if (mw_json_member(listed, each->key) == each && (own.required || !is_false(each)))
            MW_ALLOCATED(MW_PUSH(list, own), t->error);
    }
    for (const mw_json *name = required ? required->first : NULL; name; name = name->next) {
        property own = {name->text, mw_json_get(schema, "additionalProperties"), true};
        if (name->type != MW_JSON_STRING)
            return mw_refuse_keyword(t, name, "must be a string");
        if (!has_property(list, name->text))
            MW_ALLOCATED(MW_PUSH(list, own), t->error);
    }
    return MW_OK;
}

static void write_property(mw_translation *t, const char *before, property own) {
    mw_write(&t->out, "\"%s", before);
    mw_write_json_string(t, own.name);
    mw_write(&t->out, ": \" ");
    mw_write_subschema(t, own.schema);
}

/* Any property up to the first required one may come first. Rule `afterN-I` is what follows the
 * Ith. */
static void write_record(mw_translation *t, size_t number, const properties *list) {
    size_t firsts = 0;
    mw_write(&t->out, "\"{\" (");
    do {
        write_property(t, "", list->at[firsts]);
        mw_write(&t->out, " after%zu-%zu", number, firsts);
        mw_write(&t->out, list->at[firsts].required ? ")" : " | ");
    } while (!list->at[firsts++].required && firsts < list->count);
    if (!list->at[firsts - 1].required)
        mw_write(&t->out, "\"}\")");
    for (size_t i = 0; i < list->count; i++) {
        if (i < firsts)
            mw_write(&t->out, "\nafter%zu-%zu ::=", number, i);
        if (i + 1 == list->count)
            break;
        mw_write(&t->out, " (");
        write_property(t, ", ", list->at[i + 1]);
        mw_write(&t->out, list->at[i + 1].required ? ")" : ")?");
        if (i + 1 < firsts)
            mw_write(&t->out, " after%zu-%zu", number, i + 1);
    }
    mw_write(&t->out, " \"}\"");
}

static mw_status write_listed(mw_translation *t, const mw_json *schema, const properties *list) {
    size_t least = 0, most = MW_NO_MOST, required = 0;
    MW_TRY(mw_read_count(t, schema, "minProperties", &least));
    MW_TRY(mw_read_count(t, schema, "maxProperties", &most));
    const mw_json *listed = mw_json_get(schema, "properties");
    if (!list->count)
        return write_map(t, schema, least, listed ? 0 : most);
    for (size_t i = 0; i < list->count; i++)
        required += list->at[i].required;
    const char *unmet = least > required ? "minProperties" : "propertyNames";
    const mw_json *keyword = mw_json_get(schema, most < list->count ? "maxProperties" : unmet);
    if (keyword)
        return mw_refuse_keyword(t, keyword, "cannot be enforced beside these properties");
    write_record(t, (size_t)(schema - t->tree.values), list);
    return MW_OK;
}

mw_status mw_write_object(mw_translation *t, const mw_json *schema) {
    properties list = {0};
    mw_status status = list_properties(t, schema, &list);
    if (status == MW_OK)
        status = write_listed(t, schema, &list);
    free(list.at);
    return status;
}
