#include "access.h"

#include <arpa/inet.h>
#include <stdio.h>
#include <strings.h>

const char *request_header(struct MHD_Connection *connection, const char *name) {
    return MHD_lookup_connection_value(connection, MHD_HEADER_KIND, name);
}

static const char *find_listed(const json_t *list, const char *name) {
    for (size_t i = 0; i < json_array_size(list); i++) {
        const char *entry = json_string_value(json_array_get(list, i));
        if (!strcmp(entry, "*") || !strcasecmp(entry, name))
            return entry;
    }
    return NULL;
}

/* A page can point its own name at this machine, but it cannot own an address or localhost. */
static bool is_our_host(const server_options *options, const char *host) {
    char name[256];
    unsigned char address[16];
    bool bracketed = *host == '[';
    snprintf(name, sizeof name, "%.*s", (int)strcspn(host + bracketed, bracketed ? "]" : ":"),
             host + bracketed);
    return inet_pton(bracketed ? AF_INET6 : AF_INET, name, address) == 1 ||
           !strcasecmp(name, "localhost") || !strcasecmp(name, options->host) ||
           find_listed(options->hosts, name) || find_listed(options->hosts, host);
}

static bool is_same_origin(const char *origin, const char *host) {
    bool is_http = !strncmp(origin, "http://", 7) || !strncmp(origin, "https://", 8);
    return is_http && host && !strcasecmp(strstr(origin, "//") + 2, host);
}

const char *allowed_origin(const server *s, struct MHD_Connection *connection) {
    const char *origin = request_header(connection, "Origin");
    return origin ? find_listed(s->options.origins, origin) : NULL;
}

/* The time depends on the length of the guess alone. */
static bool is_the_key(const char *guess, const char *key) {
    size_t length = strlen(guess), key_length = strlen(key);
    volatile size_t difference = length ^ key_length;
    for (size_t i = 0; i < length; i++)
        difference |= (unsigned char)(guess[i] ^ key[i % key_length]);
    return difference == 0;
}

/* Which key it has, from 1; or 0 for none of them. */
static size_t find_key(const server_options *options, struct MHD_Connection *connection) {
    const char *bearer = request_header(connection, "Authorization"), *key;
    const char *guess = bearer && !strncasecmp(bearer, "Bearer ", 7)
                            ? bearer + 7
                            : request_header(connection, "X-Api-Key");
    size_t found = 0;
    for (size_t i = 0; guess && (key = key_at(options, i)); i++)
        if (is_the_key(guess, key))
            found = i + 1;
    return found;
}

mw_status check_access(exchange *x, struct MHD_Connection *connection, bool needs_key) {
    const server_options *options = &x->server->options;
    const char *host = request_header(connection, "Host"),
               *origin = request_header(connection, "Origin");
    x->status = MHD_HTTP_FORBIDDEN;
    if (host && !is_our_host(options, host))
        return mw_fail(error_of(x), MW_ERROR_ARGUMENT,
                       "the host '%.100s' is not allowed; see --allow-host", host);
    if (origin && !is_same_origin(origin, host) && !allowed_origin(x->server, connection))
        return mw_fail(error_of(x), MW_ERROR_ARGUMENT,
                       "the origin '%.100s' is not allowed; see --allow-origin", origin);
    x->status = MHD_HTTP_UNAUTHORIZED;
    x->key = find_key(options, connection);
    if (needs_key && key_at(options, 0) && !x->key)
        return mw_fail(error_of(x), MW_ERROR_ARGUMENT, "the API key is missing or wrong");
    x->status = 0;
    return MW_OK;
}
