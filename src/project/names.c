#include "project/names.h"

#include "text/definitions.h"
#include "text/utf8.h"

enum {
    HASHES = 1 << 18, /* about the names in a million lines */
    STARTS = 1 << 15  /* about their different first three letters */
};

static bool is_in_name(char byte) {
    return (unsigned char)byte < 0x80 && mw_is_word_byte((unsigned char)byte);
}

mw_text mw_next_name(mw_text text, size_t *at) {
    for (;;) {
        while (*at < text.length && !is_in_name(text.bytes[*at]))
            ++*at;
        size_t start = *at;
        while (*at < text.length && is_in_name(text.bytes[*at]))
            ++*at;
        bool is_number = start < *at && text.bytes[start] <= '9';
        if (!is_number && *at - start <= MW_LONGEST_NAME)
            return mw_part(text, start, *at);
    }
}

static uint32_t *start_of(const mw_names *names, mw_text name) {
    return &names->by_start[mw_hash_bytes(mw_part(name, 0, MW_SHORTEST_NAME)) % STARTS];
}

static uint32_t *hash_of(const mw_names *names, mw_text name) {
    return &names->by_hash[mw_hash_bytes(name) % HASHES];
}

static void link_name(mw_names *names, uint32_t id) {
    mw_text name = mw_string_at(&names->texts, id);
    uint32_t *hash = hash_of(names, name), *start = start_of(names, name);
    names->all.at[id].same_hash = *hash;
    names->all.at[id].same_start = *start;
    *hash = *start = id + 1;
}

uint32_t mw_names_find(const mw_names *names, mw_text name) {
    for (uint32_t link = names->by_hash ? *hash_of(names, name) : 0; link;
         link = names->all.at[link - 1].same_hash)
        if (mw_same_text(mw_string_at(&names->texts, link - 1), name))
            return link - 1;
    return UINT32_MAX;
}

/* 0 if memory is short. */
static uint32_t intern(mw_names *names, mw_text name) {
    uint32_t id = mw_names_find(names, name);
    if (id != UINT32_MAX)
        return id + 1;
    if (!MW_RESERVE(&names->all, names->all.count + 1) || !mw_strings_add(&names->texts, name))
        return 0;
    names->all.at[names->all.count] = (mw_name){0};
    link_name(names, (uint32_t)names->all.count++);
    return (uint32_t)names->all.count;
}

static bool add_name(mw_names *names, mw_text name, mw_name_ids *ids) {
    if (name.length < MW_SHORTEST_NAME || name.length > MW_LONGEST_NAME)
        return true;
    uint32_t link = intern(names, name);
    if (link && names->all.at[link - 1].last_seen == names->files_seen)
        return true;
    if (!link || !MW_PUSH(ids, link - 1))
        return false;
    names->all.at[link - 1].last_seen = names->files_seen;
    if (names->all.at[link - 1].files++ == 0)
        names->in_use++;
    return true;
}

bool mw_names_add(mw_names *names, mw_text text, mw_name_ids *ids, size_t *exported) {
    if (!names->by_hash && !(names->by_hash = calloc(HASHES + STARTS, sizeof(uint32_t))))
        return false;
    names->by_start = names->by_hash + HASHES;
    names->files_seen++;
    for (size_t at = 0; at < text.length; at = mw_next_line(text, at))
        if (is_in_name(text.bytes[at]) &&
            !add_name(names, mw_definition_in(mw_line_at(text, at)).name, ids))
            return false;
    *exported = ids->count;
    size_t at = 0;
    for (mw_text name; (name = mw_next_name(text, &at)).length;)
        if (!add_name(names, name, ids))
            return false;
    return true;
}

void mw_names_remove(mw_names *names, mw_name_ids *ids) {
    for (size_t i = 0; i < ids->count; i++)
        if (--names->all.at[ids->at[i]].files == 0)
            names->in_use--;
    free(ids->at);
    *ids = (mw_name_ids){0};
}

uint32_t *mw_names_compact(mw_names *names) {
    const size_t few = 1 << 14;
    mw_strings *texts = &names->texts;
    uint32_t *new_ids, kept = 0, bytes = 0;
    if (names->all.count <= 2 * names->in_use + few ||
        !(new_ids = calloc(names->all.count, sizeof *new_ids)))
        return NULL;
    memset(names->by_hash, 0, (HASHES + STARTS) * sizeof(uint32_t));
    for (uint32_t id = 0, begin = 0, end; id < names->all.count; id++, begin = end) {
        end = texts->ends.at[id];
        if (!names->all.at[id].files)
            continue;
        memmove(texts->bytes.at + bytes, texts->bytes.at + begin, end - begin);
        bytes += end - begin;
        texts->ends.at[kept] = bytes;
        names->all.at[kept] = names->all.at[id];
        link_name(names, kept);
        new_ids[id] = kept++;
    }
    names->all.count = texts->ends.count = kept;
    texts->bytes.count = bytes;
    MW_SHRINK(&names->all);
    MW_SHRINK(&texts->ends);
    MW_SHRINK(&texts->bytes);
    return new_ids;
}

bool mw_names_starting(const mw_names *names, mw_text start, mw_name_ids *ids) {
    for (uint32_t link = names->by_hash ? *start_of(names, start) : 0; link;
         link = names->all.at[link - 1].same_start) {
        mw_text name = mw_string_at(&names->texts, link - 1);
        if (names->all.at[link - 1].files && name.length >= start.length &&
            !memcmp(name.bytes, start.bytes, start.length) && !MW_PUSH(ids, link - 1))
            return false;
    }
    return true;
}

void mw_names_release(mw_names *names) {
    mw_strings_release(&names->texts);
    free(names->all.at);
    free(names->by_hash);
}
