/* The normal form of a schema: a union of shapes. A shape is a set of types, with the constraints
 * on each. Its items and properties are not normalized until they are needed, so it may be
 * recursive. */
#ifndef MW_SHAPES_H
#define MW_SHAPES_H

#include "schema/document.h"

/* A schema that a value must fit, or must not. */
typedef struct {
    const mw_json *schema;
    bool negated;
} mw_demand;
typedef MW_ARRAY(mw_demand) mw_demands;
typedef MW_ARRAY(const mw_json *) mw_json_list;

typedef enum {
    MW_KEY_LISTED,
    MW_KEY_REQUIRED,
    MW_KEY_FORBIDDEN
} mw_presence;

typedef struct {
    mw_text name;
    mw_presence presence;
    mw_demand value; /* its schema may be NULL */
} mw_key_demand;

typedef struct {
    size_t least, most;
} mw_counts;

typedef struct {
    unsigned types;
    unsigned likely; /* the types that its keywords speak of; all once `type` has been given */
    unsigned loose;  /* the types of which it allows too much, so that the validator is needed */
    bool is_listed, is_only_listed; /* it has `values`; and nothing else, types aside */
    mw_json_list values;

    mw_bound low, high;
    mw_term *number, *string; /* how one may be spelled */
    mw_counts characters, items, properties;
    mw_json_list parts; /* the keywords that give its items and properties their schemas */
    MW_ARRAY(mw_key_demand) keys;
} mw_shape;
typedef MW_ARRAY(mw_shape) mw_shapes;

mw_shape mw_any_shape(mw_schema *s);
/* The intersection. It has no types if it is plainly empty. */
mw_shape mw_meet(mw_schema *s, const mw_shape *a, const mw_shape *b);
/* The same for two unions. Where that would be too large, `b` is left to the validator. */
mw_shapes mw_meet_all(mw_schema *s, mw_shapes a, mw_shapes b);
/* Its types, less objects if a required property can plainly have no value. */
unsigned mw_possible_types(mw_schema *s, const mw_shape *shape);

/* What is asked of the value under this key, or at this index. False if there may be none. */
bool mw_demands_on_key(mw_schema *s, const mw_shape *shape, mw_text key, mw_demands *demands);
mw_demands mw_demands_on_item(mw_schema *s, const mw_shape *shape, size_t index);
bool mw_meets_demands(mw_schema *s, mw_demands demands, const mw_json *value);

#endif
