#include "hub/environment.h"

#include <strings.h>

#define NAME_BYTES "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_"

/* The value of the $NAME or ${NAME} that the text starts with, or NULL. */
static const char *variable_at(const char *text, size_t *length) {
    char name[128];
    size_t braces = text[0] == '$' && text[1] == '{';
    size_t size = text[0] == '$' ? strspn(text + 1 + braces, NAME_BYTES) : 0;
    if (!size || (braces && text[2 + size] != '}'))
        return NULL;
    snprintf(name, sizeof name, "%.*s", (int)size, text + 1 + braces);
    *length = 1 + size + 2 * braces;
    return getenv(name);
}

/* A path from a variable, with ~ and $NAME expanded, as no shell has done in a service's file. */
static mw_status expand(const char *text, const char *ending, mw_path *path, mw_error *error) {
    const char *home = mw_environment("HOME");
    bool tilde = home && text[0] == '~' && (!text[1] || text[1] == '/');
    MW_TRY(mw_path_format(path, error, "%s", tilde ? home : ""));
    for (const char *at = text + tilde; *at;) {
        size_t length = 0;
        const char *value = variable_at(at, &length);
        mw_path start = *path;
        MW_TRY(
            mw_path_format(path, error, "%s%.*s", start.text, value ? -1 : 1, value ? value : at));
        at += value ? length : 1;
    }
    mw_path start = *path;
    return mw_path_format(path, error, "%s%s", start.text, ending);
}

static mw_status under_cache_home(const char *ending, mw_path *path, mw_error *error) {
    const char *cache = mw_environment("XDG_CACHE_HOME");
    if (!cache && !mw_environment("HOME"))
        return mw_fail(error, MW_ERROR_IO, "no cache folder: set HOME or XDG_CACHE_HOME");
    return expand(cache ? cache : "~/.cache", ending, path, error);
}

mw_status mw_own_cache(mw_path *path, mw_error *error) {
    return under_cache_home("/midword", path, error);
}

mw_status mw_hub_cache(mw_path *path, mw_error *error) {
    const char *cache = mw_environment("HF_HUB_CACHE"), *home = mw_environment("HF_HOME");
    if (cache || (cache = mw_environment("HUGGINGFACE_HUB_CACHE")))
        return expand(cache, "", path, error);
    return home ? expand(home, "/hub", path, error)
                : under_cache_home("/huggingface/hub", path, error);
}

static bool is_on(const char *value) {
    return value && (strchr("1tTyY", *value) || !strcasecmp(value, "on"));
}

bool mw_hub_is_offline(void) {
    const char *value = mw_environment("HF_HUB_OFFLINE");
    return is_on(value ? value : mw_environment("TRANSFORMERS_OFFLINE"));
}

static mw_status token_file(mw_path *path) {
    const char *file = mw_environment("HF_TOKEN_PATH"), *home = mw_environment("HF_HOME");
    if (file)
        return expand(file, "", path, NULL);
    return home ? expand(home, "/token", path, NULL)
                : under_cache_home("/huggingface/token", path, NULL);
}

void mw_hub_token(mw_path *token, mw_path *origin) {
    const char *variable = mw_environment("HF_TOKEN") ? "HF_TOKEN" : "HUGGING_FACE_HUB_TOKEN";
    const char *text = mw_environment(variable);
    mw_bytes file = {0};
    *token->text = '\0';
    if (is_on(mw_environment("HF_HUB_DISABLE_IMPLICIT_TOKEN")))
        return;
    if (text)
        mw_path_format(origin, NULL, "%s", variable);
    else if (token_file(origin) == MW_OK && mw_read_text(origin->text, &file, NULL) == MW_OK)
        text = file.at;
    if (text) {
        text += strspn(text, " \t\r\n");
        mw_path_format(token, NULL, "%.*s", (int)strcspn(text, " \t\r\n"), text);
    }
    free(file.at);
}
