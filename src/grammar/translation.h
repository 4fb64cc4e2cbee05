/* What the parts of a schema's translation share. Each subschema becomes one rule, named by its
 * number in the tree, so a reference is only a name and may well be recursive. */
#ifndef MW_TRANSLATION_H
#define MW_TRANSLATION_H

#include "grammar/json.h"
#include "grammar/writer.h"

typedef struct {
    mw_json_tree tree;
    bool *wanted; /* for each value: it is in `queue` */
    size_t *queue, queued;
    size_t most_left; /* the rules left0 to this one end a string within so many characters */
    mw_writer out;
    mw_error *error;
} mw_translation;

/* ---- keywords.c ---- */

mw_status mw_refuse_keyword(const mw_translation *t, const mw_json *keyword, const char *why);
/* Refuses what is never enforced, and what has a value of the wrong type. */
mw_status mw_check_keywords(const mw_translation *t, const mw_json *schema);
/* Refuses any keyword beside `chosen` that says something of these types. */
mw_status mw_check_alone(const mw_translation *t, const mw_json *chosen, unsigned types);
/* The types that `type` names; all if there is none, and 0 if it is wrong. */
unsigned mw_declared_types(const mw_json *schema);
/* Without `type`: those that the keywords speak of. */
unsigned mw_likely_types(const mw_json *schema);
/* Leaves the count alone if the keyword is absent. */
mw_status mw_read_count(const mw_translation *t, const mw_json *schema, const char *name,
                        size_t *count);
/* NULL if it leads nowhere within the schema. */
const mw_json *mw_follow_reference(const mw_translation *t, const mw_json *reference);
/* Whether an object always gets this property: it is required, or it has only one value. */
bool mw_is_written(const mw_json *schema, const mw_json *property);

/* ---- disjoint.c ---- */

/* Whether it is plain that no value fits both. */
bool mw_are_disjoint(const mw_translation *t, const mw_json *a, const mw_json *b);

/* ---- translation.c ---- */

/* Writes the name of the subschema's rule, and sees that it will exist. NULL is any value. */
void mw_write_subschema(mw_translation *t, const mw_json *schema);
/* Inside a literal. */
void mw_write_json_string(mw_translation *t, mw_text text);

/* ---- strings.c, containers.c ---- */

/* Each writes a sequence. An object's comes last in its rule, as other rules may follow it. */
mw_status mw_write_string(mw_translation *t, const mw_json *schema);
mw_status mw_write_array(mw_translation *t, const mw_json *schema);
mw_status mw_write_object(mw_translation *t, const mw_json *schema);

#endif
