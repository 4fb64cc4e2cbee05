/* The orders in which an object's keys may come. Required keys keep the schema's, since forced text
 * is fast, and since people put `reasoning` before `answer` on purpose. An optional key may come
 * once, anywhere after the required keys that are listed before it. Other keys follow the last
 * required one. */
#ifndef MW_KEY_ORDERS_H
#define MW_KEY_ORDERS_H

#include "schema/translation.h"

typedef struct {
    mw_text name;
    bool required;
    const char *member; /* its key and value, inside a literal that has been opened */
} mw_property;

typedef struct {
    MW_ARRAY(mw_property) listed;
    size_t required;   /* of those */
    const char *other; /* the rule for another member, or NULL */
    mw_counts counts;
} mw_members;

/* Writes the rules that it needs, and returns the object in GBNF. */
const char *mw_write_key_orders(mw_translation *t, const mw_members *members);

#endif
