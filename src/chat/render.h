/* A chat template's text. jinja.cpp runs the template; a build without that has guess.c. */
#ifndef MW_RENDER_H
#define MW_RENDER_H

#include <jansson.h>

#include "midword/core.h"

#ifdef __cplusplus
extern "C" {
#endif

/* Takes a part of the text, which is `quoted` if it came from the caller's variables. */
typedef bool (*mw_render_sink)(void *user, const char *text, size_t length, bool quoted);

/* `own` are the model's variables, such as bos_token, and `given` are the caller's. */
mw_status mw_render_template(const char *source, json_t *own, json_t *given, mw_render_sink sink,
                             void *user, mw_error *error);
bool mw_render_guesses(void);

#ifdef __cplusplus
}
#endif
#endif
