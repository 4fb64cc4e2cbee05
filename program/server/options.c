#include "options.h"

#include <stdio.h>

const char *key_at(const server_options *options, size_t index) {
    if (options->inherited_key)
        return index ? NULL : options->inherited_key;
    return json_string_value(json_array_get(options->api_keys, index));
}

mw_status resolve_host(const server_options *options, struct addrinfo **found, mw_error *error) {
    char port[8];
    snprintf(port, sizeof port, "%d", (int)options->port);
    struct addrinfo hints = {.ai_socktype = SOCK_STREAM, .ai_flags = AI_PASSIVE};
    int failure = getaddrinfo(options->host, port, &hints, found);
    if (failure)
        return mw_fail(error, MW_ERROR_ARGUMENT, "cannot listen on %s: %s", options->host,
                       gai_strerror(failure));
    return MW_OK;
}

static mw_status check_loopback(const server_options *options, mw_error *error) {
    struct addrinfo *found;
    char host[64] = "";
    MW_TRY(resolve_host(options, &found, error));
    getnameinfo(found->ai_addr, found->ai_addrlen, host, sizeof host, NULL, 0, NI_NUMERICHOST);
    freeaddrinfo(found);
    if (!strncmp(host, "127.", 4) || !strcmp(host, "::1"))
        return MW_OK;
    return mw_fail(error, MW_ERROR_ARGUMENT,
                   "anyone who can reach %s could use the model: give --api-key KEY, or "
                   "--no-api-key if that is meant",
                   options->host);
}

static mw_status read_keys(const json_t *fields, server_options *options, mw_error *error) {
    const char *inherited = getenv("MIDWORD_API_KEY");
    bool is_open = json_is_true(api_get(fields, "no_api_key"));
    options->api_keys = api_get(fields, "api_key");
    options->inherited_key = !options->api_keys && inherited && *inherited ? inherited : NULL;
    for (size_t i = 0; i < json_array_size(options->api_keys); i++)
        if (!*key_at(options, i))
            return api_wrong_type("api_key", "at least one character long", error);
    if (is_open && key_at(options, 0))
        return mw_fail(error, MW_ERROR_ARGUMENT,
                       "--no-api-key cannot go with --api-key or MIDWORD_API_KEY");
    return is_open || key_at(options, 0) ? MW_OK : check_loopback(options, error);
}

mw_status server_read_options(const json_t *fields, server_options *options, mw_error *error) {
    const char *host = json_string_value(api_get(fields, "host"));
    const char *placement = json_string_value(api_get(fields, "fim_placement"));
    if (placement && !mw_is_listed("middle prefix off", placement))
        return api_wrong_type("fim_placement", "middle, prefix or off", error);
    *options = (server_options){.host = host ? host : "127.0.0.1",
                                .port = 8012,
                                .queue = 256,
                                .idle_timeout = 60,
                                .origins = api_get(fields, "allow_origin"),
                                .hosts = api_get(fields, "allow_host"),
                                .editor = json_is_true(api_get(fields, "editor")),
                                .fields = fields};
    MW_TRY(api_get_whole(fields, "port", 0, 65535, &options->port, error));
    MW_TRY(api_get_whole(fields, "queue", 1, 1 << 16, &options->queue, error));
    MW_TRY(api_get_whole(fields, "idle_timeout", 1, 86400, &options->idle_timeout, error));
    return read_keys(fields, options, error);
}
