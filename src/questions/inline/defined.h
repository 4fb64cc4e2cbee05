/* The functions and types that the scopes around the cursor have already. */
#ifndef MW_DEFINED_H
#define MW_DEFINED_H

#include "text/definitions.h"

/* A hash of each one's name and indentation. */
typedef MW_ARRAY(uint64_t) mw_defined_names;

/* False if memory is short. */
bool mw_find_defined(mw_text before, mw_text after, mw_defined_names *found);
bool mw_is_defined(const mw_defined_names *names, size_t indent, mw_text name);
/* A second one of that name would hide the first. */
bool mw_must_be_unique(mw_definition definition);
/* Whether the line before this one marks it as a further form, as `@overload` does. */
bool mw_may_overload(mw_text text, size_t line);

#endif
