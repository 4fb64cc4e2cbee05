/* A schema that has been read: its JSON, and what each keyword in it means. */
#ifndef MW_SCHEMA_DOCUMENT_H
#define MW_SCHEMA_DOCUMENT_H

#include "schema/json.h"
#include "schema/numbers.h"
#include "text/characters.h"

/* Keywords that mean the same in different drafts share a value. */
typedef enum {
    MW_ANNOTATION,
    MW_TYPE,
    MW_CONST,
    MW_ENUM,
    MW_REF,
    MW_ALL_OF,
    MW_ANY_OF,
    MW_ONE_OF,
    MW_NEGATION,
    MW_IF,
    MW_MINIMUM,
    MW_MAXIMUM,
    MW_MULTIPLE_OF,
    MW_PATTERN,   /* and formats */
    MW_MIN_COUNT, /* of characters, items or properties */
    MW_MAX_COUNT,
    MW_PREFIX_ITEMS,
    MW_OTHER_ITEMS,
    MW_CONTAINS,
    MW_UNIQUE_ITEMS,
    MW_PROPERTIES,
    MW_PATTERN_PROPERTIES,
    MW_OTHER_PROPERTIES,
    MW_PROPERTY_NAMES,
    MW_REQUIRED,
    MW_DEPENDENCIES,
    MW_NOT_ENFORCED
} mw_keyword;

/* What is known of one value of the schema's JSON. */
typedef struct {
    mw_keyword keyword;
    unsigned types;          /* that it speaks of; for MW_TYPE, that it names */
    const mw_json *target;   /* of MW_REF; the MW_PREFIX_ITEMS beside MW_OTHER_ITEMS */
    size_t least, most;      /* of a count, and of MW_CONTAINS */
    mw_bound bound;          /* or MW_MULTIPLE_OF's divisor */
    mw_term *surely, *maybe; /* what matches a pattern, or a key of MW_PATTERN_PROPERTIES */

    /* As a schema. */
    bool is_read;
    bool needs_validator; /* its grammar allows too much */
} mw_meaning;

typedef struct mw_schema mw_schema;
struct mw_schema {
    mw_arena arena;
    mw_terms terms;
    mw_json_tree tree;
    mw_meaning *meanings;
    int draft; /* 4, 6, 7, 2019 or 2020; 0 if it names none, and then every keyword counts */
    MW_ARRAY(struct mw_resource {
        const char *uri;
        const mw_json *schema;
    })
    resources;
    bool needs_validator, may_repeat_keys, has_unknown_format;
};

static inline mw_meaning *mw_meaning_of(const mw_schema *s, const mw_json *value) {
    return &s->meanings[value - s->tree.values];
}

/* Goes through the values of an `enum`, or the one of a `const`. */
#define MW_EACH_LISTED(value, s, list)                                                             \
    for (const mw_json *(value) = mw_next_listed(s, list, NULL); value;                            \
         (value) = mw_next_listed(s, list, value))

static inline const mw_json *mw_next_listed(const mw_schema *s, const mw_json *list,
                                            const mw_json *last) {
    if (mw_meaning_of(s, list)->keyword == MW_CONST)
        return last ? NULL : list;
    return last ? last->next : list->first;
}

/* ---- references.c ---- */

/* NULL if it leads nowhere within the schema. */
const mw_json *mw_follow_reference(mw_schema *s, const mw_json *reference);

/* ---- keywords.c ---- */

/* Parses the text, and reads every subschema that can be reached from its root. */
void mw_read_schema(mw_schema *s, mw_text text);
__attribute__((noreturn)) void mw_refuse_keyword(mw_schema *s, const mw_json *keyword,
                                                 const char *why);
/* The member of that name, if the schema's draft has such a keyword. */
const mw_json *mw_keyword_beside(const mw_schema *s, const mw_json *keyword, const char *name);

/* ---- validator.c ---- */

/* MW_TOO_SOON for a value that is open, and for one on which dialects of regexes differ. */
mw_finding mw_validate_value(mw_schema *s, const mw_json *schema, const mw_json *value);
/* The same for a whole text and the whole schema. mw_validation says what `is_pending` means. */
mw_finding mw_validate_tree(mw_schema *s, mw_json_tree tree, bool *is_pending);
/* Whether a key fits a member of MW_PATTERN_PROPERTIES. */
mw_finding mw_fits_pattern(mw_schema *s, const mw_json *pattern, mw_text text, bool whole);
/* Whether MW_OTHER_PROPERTIES speaks of this key. */
mw_finding mw_is_other_key(mw_schema *s, const mw_json *keyword, mw_text key);

#endif
