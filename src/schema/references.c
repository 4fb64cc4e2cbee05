/* Where a `$ref` leads: by a JSON Pointer, an `$id` or an `$anchor`. */
#include "schema/document.h"

static const char *string_at(const mw_json *object, const char *key) {
    const mw_json *member = mw_json_get(object, key);
    return member && member->type == MW_JSON_STRING ? member->text.bytes : NULL;
}

static const char *id_of(const mw_schema *s, const mw_json *schema) {
    if (s->draft && s->draft <= 7 && string_at(schema, "$ref"))
        return NULL;
    return string_at(schema, s->draft == 4 ? "id" : "$id");
}

/* With its colon; 0 if it has none. */
static size_t scheme_length(const char *uri) {
    size_t length = strcspn(uri, ":/?#");
    return uri[length] == ':' ? length + 1 : 0;
}

/* How much of the base stays before a relative path, whose first `./` and `../` are used up. */
static size_t climb(const char *base, size_t root, const char **path) {
    for (size_t length = strlen(base);;) {
        while (length > root && base[length - 1] != '/')
            length--;
        if (!strncmp(*path, "./", 2))
            *path += 2;
        if (strncmp(*path, "../", 3) != 0)
            return length;
        *path += 3;
        if (length > root + 1)
            length--;
    }
}

/* RFC 3986's resolution. The base has no fragment. */
static const char *resolve(mw_schema *s, const char *base, const char *uri) {
    size_t scheme = scheme_length(base), root = scheme, length = strlen(base);
    if (scheme_length(uri))
        return uri;
    if (!strncmp(base + scheme, "//", 2))
        root += 2 + strcspn(base + scheme + 2, "/");
    if (*uri == '/')
        length = uri[1] == '/' ? scheme : root;
    else if (*uri && *uri != '#')
        length = climb(base, root, &uri);
    bool lacks_slash = length == root && root > scheme && *uri && !strchr("/#", *uri);
    return mw_arena_format(&s->arena, "%.*s%s%s", (int)length, base, lacks_slash ? "/" : "", uri);
}

static const char *without_fragment(mw_schema *s, const char *uri) {
    return mw_arena_format(&s->arena, "%.*s", (int)strcspn(uri, "#"), uri);
}

static const char *base_of(mw_schema *s, const mw_json *value) {
    const char *outer = value->parent ? base_of(s, value->parent) : "", *id = id_of(s, value);
    mw_arena_spend(&s->arena, value->count);
    return id && *id != '#' ? without_fragment(s, resolve(s, outer, id)) : outer;
}

static void add_resource(mw_schema *s, const char *uri, const mw_json *schema) {
    MW_ARENA_PUSH(&s->arena, &s->resources, ((struct mw_resource){uri, schema}));
}

/* Listed values and examples are data, so an `$id` in them names nothing. */
static void find_resources(mw_schema *s, const mw_json *value, bool names_schemas) {
    const char *id = id_of(s, value), *anchor = string_at(value, "$anchor");
    const char *fragment = id ? strchr(id, '#') : NULL;
    if (!value->parent || (id && *id != '#'))
        add_resource(s, base_of(s, value), value);
    if (anchor || (fragment && fragment[1]))
        add_resource(
            s,
            mw_arena_format(&s->arena, "%s#%s", base_of(s, value), anchor ? anchor : fragment + 1),
            value);
    MW_EACH_MEMBER (member, value) {
        const char *key = names_schemas ? "" : member->key.bytes;
        if (member->first && !mw_is_listed("const enum default examples", key))
            find_resources(s, member, mw_is_listed("properties definitions $defs", key));
    }
}

/* Reads one step of a JSON Pointer in a URI. */
static mw_text read_step(mw_schema *s, const char **pointer) {
    const char *at = *pointer + 1;
    char *step = mw_arena_alloc(&s->arena, strcspn(at, "/") + 1);
    size_t length = 0;
    while (*at && *at != '/') {
        if (*at == '~' && (at[1] == '0' || at[1] == '1')) {
            step[length++] = at[1] == '1' ? '/' : '~';
            at += 2;
        } else {
            step[length++] = mw_read_uri_byte(&at);
        }
    }
    *pointer = at;
    return (mw_text){step, length};
}

static const mw_json *follow_pointer(mw_schema *s, const mw_json *value, const char *pointer) {
    while (value && *pointer) {
        mw_text step = read_step(s, &pointer);
        char *end;
        unsigned long index = strtoul(step.bytes, &end, 10);
        mw_arena_spend(&s->arena, value->count);
        if (value->type != MW_JSON_ARRAY)
            value = mw_json_member(value, step);
        else
            for (value = step.length && !*end ? value->first : NULL; value && index; index--)
                value = value->next;
    }
    return value;
}

const mw_json *mw_follow_reference(mw_schema *s, const mw_json *reference) {
    if (!s->resources.count)
        find_resources(s, s->tree.values, false);
    const char *uri = resolve(s, base_of(s, reference->parent), reference->text.bytes);
    const char *fragment = strchr(uri, '#');
    bool has_pointer = fragment && (!fragment[1] || fragment[1] == '/');
    const char *name = has_pointer ? without_fragment(s, uri) : uri;
    mw_arena_spend(&s->arena, s->resources.count);
    for (size_t i = 0; i < s->resources.count; i++)
        if (!strcmp(s->resources.at[i].uri, name))
            return follow_pointer(s, s->resources.at[i].schema, has_pointer ? fragment + 1 : "");
    return NULL;
}
