/* The identifiers of a project, by their first letters. */
#ifndef MW_NAMES_H
#define MW_NAMES_H

#include "text/matcher.h"

enum {
    MW_SHORTEST_NAME = 3,
    MW_LONGEST_NAME = 64
};

/* Links count from 1, so that 0 is none. */
typedef struct {
    uint32_t same_hash, same_start;
    uint32_t files;     /* that hold it now */
    uint32_t last_seen; /* in the file with this number */
} mw_name;

typedef struct {
    mw_strings texts;
    MW_ARRAY(mw_name) all;
    uint32_t *by_hash, *by_start;
    uint32_t files_seen;
    size_t in_use; /* names that some file holds */
} mw_names;

typedef MW_ARRAY(uint32_t) mw_name_ids;

/* The first identifier from `*at` on, which moves past it. It is empty at the text's end. */
mw_text mw_next_name(mw_text text, size_t *at);
/* Counts a file's names and lists them, each once. The first `exported` are those that it defines
 * at its top level. Those listed are counted even after a failure. */
bool mw_names_add(mw_names *names, mw_text text, mw_name_ids *ids, size_t *exported);
/* UINT32_MAX if no file has held it. */
uint32_t mw_names_find(const mw_names *names, mw_text name);
void mw_names_remove(mw_names *names, mw_name_ids *ids);
/* Forgets the names that no file holds, once they are many. It then gives each old id's new one,
 * which the caller frees; or else NULL. */
uint32_t *mw_names_compact(mw_names *names);
/* Appends those that begin so, and that some file holds. */
bool mw_names_starting(const mw_names *names, mw_text start, mw_name_ids *ids);
void mw_names_release(mw_names *names);

#endif
