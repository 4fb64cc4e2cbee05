/* The table of routes. */
#ifndef MW_ROUTES_H
#define MW_ROUTES_H

#include "protocols.h"

typedef struct {
    const char *path;         /* one that ends in {id} takes any rest */
    const protocol *protocol; /* takes POST if it reads a body, and otherwise GET */
    mw_question question;
    bool keyless;
    /* Without a protocol: a built-in file, or a page that is written when asked for. */
    const char *type;
    const unsigned char *file;
    size_t file_size;
    char *(*page)(server *s);
} route;

/* NULL if there is none. */
const route *find_route(const char *path);
/* What to tell a client whose path is no route. */
const char *advice_for_path(const char *path);

#endif
