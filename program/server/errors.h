/* A failure, as each protocol's clients expect it. */
#ifndef MW_SERVER_ERRORS_H
#define MW_SERVER_ERRORS_H

#include "exchange.h"

unsigned exchange_status(const exchange *x);
json_t *exchange_error(const exchange *x);

#endif
