/* Just enough JSON to read a schema. The core has only the C library, and numbers must keep their
 * digits. */
#ifndef MW_GRAMMAR_JSON_H
#define MW_GRAMMAR_JSON_H

#include "base/base.h"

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
    mw_json_type type;
    mw_text key;  /* in an object */
    mw_text text; /* a string's characters, or how any other plain value is written */
    const mw_json *parent, *first, *next;
};

typedef struct {
    mw_json *values; /* the root first */
    size_t count;
    char *strings;
} mw_json_tree;

/* The text must be UTF-8, and outlive the tree. The caller releases the tree either way. */
mw_status mw_json_parse(mw_text text, mw_json_tree *tree, mw_error *error);
void mw_json_release(mw_json_tree *tree);

/* These take NULL for any value, and give it for what is not there. */
const mw_json *mw_json_member(const mw_json *object, mw_text key);
const mw_json *mw_json_get(const mw_json *object, const char *key);
/* Whether it is a plain value with this text, such as "true". */
bool mw_json_is(const mw_json *value, mw_json_type type, const char *text);
/* Its place, as in "#/properties/age". */
void mw_json_place(const mw_json *value, char *place, size_t room);

#endif
