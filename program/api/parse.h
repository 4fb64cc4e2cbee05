/* Reads a request's text. */
#ifndef MW_API_PARSE_H
#define MW_API_PARSE_H

#include "json/verbatim.h"

/* A JSON object. A number that Jansson cannot hold stays verbatim in a seed or a schema, which need
 * all its digits. Anywhere else it becomes the nearest real. */
mw_status api_parse(const char *text, size_t length, json_t **object, mw_error *error);

#endif
