#include "grammar/translation.h"

#include "text/characters.h"

void mw_write_subschema(mw_translation *t, const mw_json *schema) {
    if (!schema) {
        mw_write(&t->out, "value");
        return;
    }
    size_t number = (size_t)(schema - t->tree.values);
    mw_write(&t->out, "schema%zu", number);
    if (!t->wanted[number])
        t->queue[t->queued++] = number;
    t->wanted[number] = true;
}

void mw_write_json_string(mw_translation *t, mw_text text) {
    mw_write_character(&t->out, '"');
    for (size_t at = 0; at < text.length; at += mw_character_at(text, at).length)
        mw_write_json_character(&t->out, mw_character_at(text, at).code);
    mw_write_character(&t->out, '"');
}
