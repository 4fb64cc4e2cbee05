/* A JSON Schema, as a grammar and a validator. docs/rules.md says what is taken.
 *
 * The grammar says all that it can. Where it allows too much, as under `uniqueItems`, the validator
 * judges the text as it is written. */
#ifndef MW_SCHEMA_H
#define MW_SCHEMA_H

#include "text/characters.h"

typedef struct mw_schema mw_schema;

/* Appends the grammar, and leaves a zero after it. `remembers_keys` says that the caller will
 * refuse a key that comes twice. It frees the schema either way. */
mw_status mw_schema_new(mw_text text, bool remembers_keys, mw_schema **schema, mw_bytes *gbnf,
                        mw_error *error);
void mw_schema_free(mw_schema *schema);
/* These take NULL too. */
bool mw_schema_needs_validator(const mw_schema *schema);
bool mw_schema_needs_validator_at_root(const mw_schema *schema); /* and not only for its parts */
bool mw_schema_may_repeat_keys(const mw_schema *schema);         /* by its grammar alone */
bool mw_schema_has_unknown_format(const mw_schema *schema);
/* Fails, with the place, if the grammar alone would allow an invalid text. */
mw_status mw_schema_refuse_validator(const mw_schema *schema, mw_error *error);

typedef struct {
    mw_finding is_valid;
    bool is_pending; /* the text ends inside a value that the grammar does not vouch for */
} mw_validation;

/* Judges a text that the grammar allows, or unless it is `whole` the start of one. Only one thread
 * at a time may do so. */
mw_status mw_schema_validate(mw_schema *schema, mw_text text, bool whole, mw_validation *found,
                             mw_error *error);

#endif
