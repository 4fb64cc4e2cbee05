/* The request fields of OpenAI, llama-server and vLLM. Clients mix them freely, so every route that
 * completes text reads all three. */
#ifndef MW_FOREIGN_H
#define MW_FOREIGN_H

#include "exchange.h"

/* Refuses what we cannot honour, and gives the rest our own names. */
mw_status read_foreign_fields(exchange *x);

/* llama-server's `samplers`, which turns off the stages that it leaves out. */
mw_status read_samplers(exchange *x);
/* Whether the engine takes the setting at this value. */
bool engine_takes(const exchange *x, const char *name, double value);

json_t *llama_defaults(void);

#endif
