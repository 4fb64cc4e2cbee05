/* Turns a text in one of the notations of an mw_json_part into JSON, as it is written. */
#ifndef MW_NOTATION_H
#define MW_NOTATION_H

#include "recognizers/json_marks.h"
#include "schema/schema.h"
#include "settings/settings.h"

/* Where the text stands. It starts zeroed. */
typedef struct {
    mw_in_json json; /* only in an MW_JSON_VALUE */
    bool in_string, in_bare_key, wants_key, may_skip_blank, is_whole;
    size_t held;    /* its last bytes, which are the start of the quote */
    size_t surplus; /* bytes after a bare string's quote, which its last token may have */
    size_t depth;
    uint64_t objects; /* a bit for each open bracket, the innermost lowest: 1 for a brace */
} mw_notation_state;

static inline bool mw_in_bare_string(const mw_json_part *part, mw_notation_state state) {
    return state.in_string || (part->notation == MW_BARE_STRING && !state.is_whole);
}

/* These append to `json`. They give false if the notation cannot go on so, or memory is short. */
bool mw_translate(const mw_json_part *part, mw_notation_state *state, mw_text text, mw_bytes *json);
bool mw_append_escaped(mw_bytes *json, mw_text text);

/* As mw_schema_validate, for a text in the part's notation. One value or string is valid once it
 * is `whole`, unless the rest of the JSON could no longer be. */
mw_status mw_validate_part(const mw_settings *settings, mw_text text, bool whole,
                           mw_validation *found, mw_error *error);

#endif
