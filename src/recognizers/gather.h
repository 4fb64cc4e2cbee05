/* Lists all the texts that a recognizer allows from where it stands, unless they are too many. */
#ifndef MW_GATHER_H
#define MW_GATHER_H

#include "recognizers/json_marks.h"
#include "recognizers/list.h"
#include "recognizers/reader.h"
#include "rows/work.h"

/* A byte that is still to be tried, after so many of the text. */
typedef struct {
    size_t length, forks;
    char byte;
    mw_in_json json;
} mw_untried_byte;

typedef struct {
    mw_reader *reader;
    const mw_work *work;
    size_t most;
    bool in_string; /* it lists the ways to finish a JSON string */

    mw_bytes text;
    MW_ARRAY(mw_untried_byte) branches; /* the next one last */
    size_t ended;                       /* branches, with a text that may not have been valid */
    mw_list list;                       /* empty if they are too many */
} mw_gathering;

/* Set the first four fields. It gives MW_RUNNING after a turn's work, and goes on when it is
 * called again. The reader is left where it was. */
mw_status mw_gather(mw_gathering *g);
void mw_gathering_release(mw_gathering *g);

#endif
