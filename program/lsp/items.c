#include "items.h"

#include <stdio.h>

#include "text/characters.h"

/* Lines end in \n, which editors turn into the file's own line end. */
static json_t *after_lead(lsp_target target, const char *text, size_t length) {
    mw_bytes whole = {0};
    bool stored =
        MW_APPEND(&whole, json_string_value(target.lead), json_string_length(target.lead));
    for (size_t at = 0; stored && at < length; at++)
        stored = (text[at] == '\r' && at + 1 < length && text[at + 1] == '\n') ||
                 MW_PUSH(&whole, text[at] == '\r' ? '\n' : text[at]);
    json_t *string = stored ? api_string(whole.at, whole.count) : NULL;
    free(whole.at);
    return string;
}

json_t *lsp_inline_items(lsp_target target, const mw_result *line, bool asked_for) {
    json_t *items = json_array();
    for (size_t i = 0; (line->text_length || asked_for) && i < line->suggestion_count; i++) {
        const mw_suggestion *s = &line->suggestions[i];
        json_t *item = json_object();
        api_set(item, "insertText", after_lead(target, s->text, s->length));
        json_object_set(item, "range", target.range);
        json_array_append_new(items, item);
    }
    return items;
}

static void add_item(json_t *items, lsp_target target, mw_text text, double probability) {
    json_t *whole = after_lead(target, text.bytes, text.length);
    bool known = !whole;
    for (size_t i = 0; i < json_array_size(items); i++)
        known |= json_equal(api_get(json_array_get(items, i), "label"), whole);
    if (known) {
        json_decref(whole);
        return;
    }
    json_t *item = json_object(), *edit = json_object();
    json_object_set(edit, "range", target.range);
    json_object_set(edit, "newText", whole);
    api_set(item, "label", whole);
    api_set(item, "textEdit", edit);
    api_set_count(item, "kind", 1); /* text */
    api_set(item, "sortText", json_sprintf("%02zu", json_array_size(items)));
    api_set(item, "detail", json_sprintf("%.0f%%", 100 * probability));
    json_array_append_new(items, item);
}

static bool is_all_letters(mw_text text) {
    for (size_t at = 0; at < text.length; at += mw_character_at(text, at).length) {
        uint32_t code = mw_character_at(text, at).code;
        if (code == MW_NOT_A_CHARACTER || !mw_is_letter(code))
            return false;
    }
    return text.length > 0;
}

json_t *lsp_completion_list(lsp_target target, const mw_result *line, const mw_result *words) {
    json_t *items = json_array(), *list = json_object();
    if (line && line->text_length)
        add_item(items, target, (mw_text){line->text, line->text_length}, line->confidence);
    for (size_t i = 0; words && i < words->suggestion_count; i++) {
        mw_text word = {words->suggestions[i].text, words->suggestions[i].length};
        if (is_all_letters(word))
            add_item(items, target, word, words->suggestions[i].probability);
    }
    api_set(list, "isIncomplete", json_true()); /* so that the editor asks again at each key */
    api_set(list, "items", items);
    return list;
}
