/* A schema's arrays. Their spacing is fixed, so that it is forced text, and so that a small model
 * cannot write blanks for ever. */
#include "schema/translation.h"

#include "base/limits.h"

static const mw_json *longest_prefix(const mw_schema *s, const mw_shape *shape) {
    const mw_json *longest = NULL;
    for (size_t i = 0; i < shape->parts.count; i++)
        if (mw_meaning_of(s, shape->parts.at[i])->keyword == MW_PREFIX_ITEMS &&
            (!longest || shape->parts.at[i]->count > longest->count))
            longest = shape->parts.at[i];
    return longest;
}

mw_spelling_of mw_spell_arrays(mw_translation *t, const mw_shape *shape) {
    const mw_json *prefix = longest_prefix(t->s, shape);
    /* The first item goes with those of the prefix, since no comma comes before it. */
    size_t listed = MW_MAX(prefix ? prefix->count : 0, 1), least = shape->items.least;
    size_t count = 0, optional = 0;
    mw_writer w = {.arena = &t->s->arena};
    mw_write(&w, "\"[\"");
    for (const char *item; count < shape->items.most && count <= listed &&
                           (item = t->rule_for(t, mw_demands_on_item(t->s, shape, count)));
         count++) {
        bool is_optional = count >= least && count < listed;
        optional += is_optional;
        if (optional > MW_MAX_RULE_DEPTH)
            mw_refuse_keyword(t->s, prefix, "has too many optional items");
        mw_write(&w, " %s%s%s", is_optional || count == listed ? "(" : "", count ? "\", \" " : "",
                 item);
        if (count == listed) {
            mw_write(&w, ")");
            mw_write_repeats(&w, mw_count_less(least, count),
                             mw_count_less(shape->items.most, count));
        }
    }
    while (optional-- > 0)
        mw_write(&w, ")?");
    mw_write(&w, " \"]\"");
    bool is_long_enough = count >= least || (count > listed && least <= MW_MAX_REPEATS);
    return (mw_spelling_of){is_long_enough ? w.text.at : NULL, false};
}
