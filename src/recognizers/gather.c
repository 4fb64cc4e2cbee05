#include "recognizers/gather.h"

#include "base/limits.h"

enum {
    WIDEST_FORK = 140, /* free text allows more next bytes than this, and no real list does */
    DEEPEST_FORK = 32  /* in a row; real lists have far fewer, and a loop no end of them */
};

static mw_status give_up(mw_gathering *g) {
    g->branches.count = 0;
    mw_list_release(&g->list);
    return MW_OK;
}

static mw_status add_text(mw_gathering *g, size_t length) {
    mw_schema *schema = g->work->settings->schema;
    mw_text text = {g->text.at, length};
    mw_validation found = {MW_YES, false};
    if (mw_schema_needs_validator(schema))
        MW_TRY(mw_schema_validate(schema, text, true, &found, g->work->error));
    MW_ALLOCATED(found.is_valid != MW_YES || mw_strings_add(&g->list.texts, text), g->work->error);
    g->ended++;
    return MW_OK;
}

/* The reader stands after the text, of which the first `from.length` bytes have been looked at.
 * Each branch leads to a text, so too many show early. */
static mw_status explore(mw_gathering *g, mw_untried_byte from) {
    mw_bytes *text = &g->text;
    text->count +=
        mw_reader_read_forced(g->reader, text->at + text->count, MW_MAX_STRING_BYTES - text->count);
    for (size_t at = from.length; g->in_string && at < text->count; at++) {
        from.json = mw_in_json_after(from.json, text->at[at]);
        if (!from.json.inside)
            return add_text(g, at + 1);
    }
    char bytes[256];
    size_t count = mw_reader_next_bytes(g->reader, bytes, sizeof bytes);
    bool may_end = !g->in_string && mw_reader_may_end(g->reader);
    if (g->ended + g->branches.count + count + may_end > g->most ||
        (g->in_string && count > WIDEST_FORK) || from.forks > DEEPEST_FORK ||
        text->count == MW_MAX_STRING_BYTES)
        return give_up(g);
    mw_untried_byte next = {text->count, from.forks + (count + may_end > 1), .json = from.json};
    while (count) {
        next.byte = bytes[--count];
        MW_ALLOCATED(MW_PUSH(&g->branches, next), g->work->error);
    }
    return may_end ? add_text(g, text->count) : MW_OK;
}

static mw_status take_branch(mw_gathering *g, size_t base) {
    mw_untried_byte own = g->branches.at[--g->branches.count];
    MW_TRY(mw_check_interruption(g->work));
    mw_reader_back_to(g->reader, base + own.length);
    g->text.at[own.length] = own.byte;
    g->text.count = own.length + 1;
    size_t known = g->reader->length - base;
    if (!mw_reader_read(g->reader, (mw_text){g->text.at + known, g->text.count - known}))
        return give_up(g);
    return explore(g, own);
}

static mw_status begin(mw_gathering *g) {
    MW_ALLOCATED(MW_RESERVE(&g->text, MW_MAX_STRING_BYTES), g->work->error);
    g->text.count = g->ended = 0;
    return explore(g, (mw_untried_byte){.json.inside = true});
}

mw_status mw_gather(mw_gathering *g) {
    size_t base = g->reader->length;
    double turn_end = mw_now() + MW_TURN_SECONDS;
    mw_status status = g->branches.count ? MW_OK : begin(g);
    while (status == MW_OK && g->branches.count)
        status = mw_now() < turn_end ? take_branch(g, base) : MW_RUNNING;
    mw_reader_back_to(g->reader, base);
    MW_TRY(status);
    return mw_option_count(&g->list) ? mw_list_index(&g->list, g->work->error) : MW_OK;
}

void mw_gathering_release(mw_gathering *g) {
    free(g->text.at);
    free(g->branches.at);
    mw_list_release(&g->list);
}
