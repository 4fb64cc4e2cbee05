#include "project/mixture.h"

#include "project/repeats.h"

struct mw_mixture {
    mw_repeats repeats;
    mw_name_rows *names; /* NULL if no known name fits the cursor */
};

mw_status mw_mixture_begin(mw_work *work, const mw_sources *sources, mw_cursor cursor,
                           mw_mixture **mixture) {
    if (!sources->are_mixed)
        return MW_OK;
    mw_mixture *m = *mixture = calloc(1, sizeof *m);
    MW_ALLOCATED(m, work->error);
    if (sources->has_repeats)
        mw_repeats_begin(&m->repeats, work, sources);
    return mw_name_rows_begin(work, sources, cursor, &m->names);
}

void mw_mixture_free(mw_mixture *m) {
    if (!m)
        return;
    mw_name_rows_free(m->names);
    mw_repeats_release(&m->repeats);
    free(m);
}
