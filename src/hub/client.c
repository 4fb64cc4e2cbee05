#include "hub/client.h"

#include <strings.h>
#include <time.h>

#include "hub/environment.h"

enum {
    MAX_ATTEMPTS = 5,
    MAX_PAGES = 100
};

static void capture(const char *line, size_t length, const char *name, char *into, size_t room) {
    size_t start = strlen(name);
    if (length <= start || strncasecmp(line, name, start) != 0 || line[start++] != ':')
        return;
    while (start < length && line[start] == ' ')
        start++;
    while (length > start && (unsigned char)line[length - 1] <= ' ')
        length--;
    snprintf(into, room, "%.*s", (int)(length - start), line + start);
}

static size_t read_header(char *line, size_t size, size_t count, void *context) {
    mw_hub_headers *headers = context;
#define CAPTURE(name, field) capture(line, size *count, name, headers->field, sizeof headers->field)
    CAPTURE("X-Repo-Commit", commit);
    CAPTURE("ETag", etag);
    CAPTURE("X-Linked-Etag", linked_etag);
    CAPTURE("Content-Length", size);
    CAPTURE("X-Linked-Size", linked_size);
    CAPTURE("X-Error-Code", error_code);
    CAPTURE("Link", link);
    CAPTURE("RateLimit", rate_limit);
#undef CAPTURE
    return size * count;
}

static mw_status add_token(mw_hub_client *client) {
    mw_path token, origin;
    mw_hub_token(&token, &origin);
    if (!*token.text)
        return MW_OK;
    client->token_origin = origin;
    return mw_http_add_bearer(&client->request_headers, token.text, client->repo->error);
}

mw_status mw_hub_connect(mw_repo *repo, mw_hub_client *client) {
    mw_http_set_up();
    const char *endpoint = mw_environment("HF_ENDPOINT");
    *client =
        (mw_hub_client){.repo = repo,
                        .curl = mw_http_new(120),
                        .request_headers = curl_slist_append(NULL, "Accept-Encoding: identity")};
    MW_ALLOCATED(client->curl && client->request_headers, repo->error);
    snprintf(client->endpoint, sizeof client->endpoint, "%s",
             endpoint ? endpoint : "https://huggingface.co");
    for (size_t end = strlen(client->endpoint); end && client->endpoint[end - 1] == '/';)
        client->endpoint[--end] = '\0';
    MW_TRY(add_token(client));
    curl_easy_setopt(client->curl, CURLOPT_HTTPHEADER, client->request_headers);
    curl_easy_setopt(client->curl, CURLOPT_HEADERFUNCTION, read_header);
    curl_easy_setopt(client->curl, CURLOPT_HEADERDATA, &client->headers);
    return MW_OK;
}

void mw_hub_disconnect(mw_hub_client *client) {
    curl_easy_cleanup(client->curl);
    curl_slist_free_all(client->request_headers);
}

void mw_hub_perform(mw_hub_client *client, const char *url) {
    memset(&client->headers, 0, sizeof client->headers);
    curl_easy_setopt(client->curl, CURLOPT_URL, url);
    client->outcome = curl_easy_perform(client->curl);
    curl_easy_getinfo(client->curl, CURLINFO_RESPONSE_CODE, &client->code);
}

bool mw_hub_should_retry(const mw_hub_client *client, int attempt) {
    CURLcode outcome = client->outcome;
    bool broke = outcome == CURLE_PARTIAL_FILE || outcome == CURLE_RECV_ERROR ||
                 outcome == CURLE_GOT_NOTHING || outcome == CURLE_HTTP2_STREAM ||
                 (outcome == CURLE_OPERATION_TIMEDOUT && client->code);
    double pause = mw_http_pause(client->curl, attempt);
    /* The Hub says when its window ends in a header of its own: "api";r=0;t=5 */
    const char *reset = strstr(client->headers.rate_limit, ";t=");
    if (client->code == 429 && reset)
        pause = fmax(pause, strtod(reset + 3, NULL));
    if (attempt + 1 >= MAX_ATTEMPTS || pause > 300 || !(broke || mw_http_is_busy(client->code)))
        return false;
    nanosleep(&(struct timespec){(time_t)pause, (long)(fmod(pause, 1) * 1e9)}, NULL);
    return true;
}

mw_status mw_hub_status(const mw_hub_client *client) {
    mw_repo *repo = client->repo;
    repo->unreachable =
        (client->outcome != CURLE_OK && !client->code) || mw_http_is_busy(client->code);
    if (client->code == 401 && *client->token_origin.text)
        return mw_fail(repo->error, MW_ERROR_NETWORK,
                       "the Hub refused the token in %.200s for %s: it may have expired or been "
                       "revoked; set HF_TOKEN to a new one",
                       client->token_origin.text, repo->name);
    if (!strcmp(client->headers.error_code, "GatedRepo"))
        return mw_fail(repo->error, MW_ERROR_NETWORK,
                       "%s is gated: accept its terms on the Hub, and set HF_TOKEN", repo->name);
    if (client->code == 401 || client->code == 403 || client->code == 404)
        return mw_fail(repo->error, MW_ERROR_NETWORK,
                       "%s was not found as a file, a folder or a Hub repository (HTTP %ld); a "
                       "private one needs HF_TOKEN",
                       repo->name, client->code);
    if (client->code >= 400)
        return mw_fail(repo->error, MW_ERROR_NETWORK, "cannot download %s: %s answered HTTP %ld",
                       repo->name, client->endpoint, client->code);
    if (client->outcome != CURLE_OK)
        return mw_fail(repo->error, MW_ERROR_NETWORK, "cannot download %s from %s: %s", repo->name,
                       client->endpoint, mw_http_cause(client->outcome));
    return MW_OK;
}

bool mw_hub_owns(const mw_hub_client *client, const char *url) {
    size_t length = strlen(client->endpoint);
    return url && !strncmp(url, client->endpoint, length) && url[length] == '/';
}

/* A path from the network must stay inside the snapshot's folder. */
static bool is_plain_path(const char *path) {
    return path && *path && *path != '/' && *path != '.' && !strstr(path, "/.") &&
           !strstr(path, "//");
}

static mw_status list_page(mw_hub_client *client, const char *url, mw_bytes *body, json_t *files) {
    int attempt = 0;
    do {
        body->count = 0;
        mw_hub_perform(client, url);
    } while (mw_hub_should_retry(client, attempt++));
    MW_TRY(mw_hub_status(client));
    json_t *entry, *page = json_loadb(body->at ? body->at : "", body->count, 0, NULL);
    bool listed = json_is_array(page);
    size_t index;
    json_array_foreach (page, index, entry) {
        const char *path = json_string_value(json_object_get(entry, "path"));
        const char *type = json_string_value(json_object_get(entry, "type"));
        if (is_plain_path(path) && type && !strcmp(type, "file"))
            json_object_set_new(files, path, json_null());
    }
    json_decref(page);
    if (!listed)
        return mw_fail(client->repo->error, MW_ERROR_NETWORK, "%s sent no list of files for %s",
                       client->endpoint, client->repo->name);
    return MW_OK;
}

static bool next_page(mw_hub_client *client, mw_path *url) {
    char *relation = strstr(client->headers.link, "rel=\"next\"");
    if (!relation)
        return false;
    *relation = '\0';
    const char *start = strrchr(client->headers.link, '<');
    return start && mw_hub_owns(client, start + 1) &&
           mw_path_format(url, NULL, "%.*s", (int)strcspn(start + 1, ">"), start + 1) == MW_OK;
}

static mw_status list_pages(mw_hub_client *client, mw_bytes *body, json_t *files) {
    mw_path url;
    MW_TRY(mw_path_format(&url, client->repo->error, "%s/api/models/%s/tree/main?recursive=true",
                          client->endpoint, client->repo->name));
    curl_easy_setopt(client->curl, CURLOPT_FOLLOWLOCATION, 1L);
    curl_easy_setopt(client->curl, CURLOPT_WRITEFUNCTION, mw_http_collect);
    curl_easy_setopt(client->curl, CURLOPT_WRITEDATA, body);
    for (int page = 0; page < MAX_PAGES && (page == 0 || next_page(client, &url)); page++)
        MW_TRY(list_page(client, url.text, body, files));
    return MW_OK;
}

mw_status mw_hub_list(mw_repo *repo, json_t *files) {
    mw_hub_client client;
    mw_bytes body = {0};
    mw_status status = mw_hub_connect(repo, &client);
    if (status == MW_OK)
        status = list_pages(&client, &body, files);
    free(body.at);
    mw_hub_disconnect(&client);
    return status;
}
