/* Rows that a search is likely to need next ride along in its pass. */
#ifndef MW_SEARCH_GUESS_H
#define MW_SEARCH_GUESS_H

#include "search/search.h"

/* Asks ahead for the rows that are likely to be needed after this node's. */
mw_status mw_search_guess(mw_search *search, size_t node);
/* For the rows after each of the tokens that follow a node, on past the cursor. */
mw_status mw_search_guess_path(mw_search *search, size_t node, const mw_token *ids, size_t count);
/* For the row of a node that is not needed yet. */
mw_status mw_search_guess_node(mw_search *search, size_t node);
/* For the root's children that a thorough search nearly always opens. */
mw_status mw_search_guess_first_steps(mw_search *search);
/* And for the heaviest unopened nodes, until the rest weigh less than `left` together. */
mw_status mw_search_guess_heaviest(mw_search *search, double left);

#endif
