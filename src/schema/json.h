/* Just enough JSON to read a schema, and a text that is still being written. The core has only the
 * C library, and numbers must keep their digits. */
#ifndef MW_SCHEMA_JSON_H
#define MW_SCHEMA_JSON_H

#include "grammar/arena.h"

/* Bits, so that a schema's types can be a set of them. */
typedef enum {
    MW_JSON_NULL = 1,
    MW_JSON_BOOLEAN = 2,
    MW_JSON_INTEGER = 4,
    MW_JSON_FRACTION = 8, /* any other number */
    MW_JSON_STRING = 16,
    MW_JSON_ARRAY = 32,
    MW_JSON_OBJECT = 64,
    MW_JSON_NUMBER = MW_JSON_INTEGER | MW_JSON_FRACTION,
    MW_JSON_ANY = 127
} mw_json_type;

typedef struct mw_json mw_json;
struct mw_json {
    mw_json_type type; /* 0 for a value that has only been announced, or an unfinished number */
    bool is_open;      /* the text ends inside it */
    mw_text key;       /* in an object */
    mw_text text;      /* a string's characters, or how any other plain value is written */
    const mw_json *parent, *first, *next;
    size_t count; /* of its members */
};

typedef struct {
    mw_json *values; /* the root first */
    size_t count;
    size_t error_at; /* if `values` is NULL */
    bool is_too_deep;
} mw_json_tree;

/* The text must be UTF-8, and outlive the tree. Unless it is `whole`, it may end anywhere. */
mw_json_tree mw_json_parse(mw_arena *arena, mw_text text, bool whole);

#define MW_EACH_MEMBER(member, value)                                                              \
    for (const mw_json *(member) = (value)->first; member; (member) = (member)->next)

/* As JSON Schema compares values: 1 equals 1.0, and keys have no order. */
bool mw_json_equal(const mw_json *a, const mw_json *b);

/* These take NULL for any value, and give it for what is not there. */
const mw_json *mw_json_member(const mw_json *object, mw_text key);
const mw_json *mw_json_get(const mw_json *object, const char *key);
/* Whether it is a plain value with this text, such as "true". */
bool mw_json_is(const mw_json *value, mw_json_type type, const char *text);
/* Its place, as in "#/properties/age". */
void mw_json_pointer(const mw_json *value, char *pointer, size_t room);

#endif
