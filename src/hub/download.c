/* One file into the cache. A blob gets its name only once its checksum holds. */
#include "hub/client.h"

#include <inttypes.h>
#include <openssl/evp.h>
#include <unistd.h>

typedef struct {
    mw_hub_client client;
    mw_repo *repo;
    const char *name;
    mw_path url, blob, partial;
    char tag[80]; /* the SHA-256 of a large file, and git's SHA-1 of a small one */
    uint64_t size, have;
    FILE *file;
    bool receiving;
    mw_status failure; /* of ours, inside a transfer */
} download;

static mw_status set_url(download *d) {
    mw_path escaped = {""};
    size_t length = 0;
    for (const unsigned char *c = (const unsigned char *)d->name;
         *c && length + 4 < sizeof escaped.text; c++) {
        bool plain = (*c >= '-' && *c <= '9') ||
                     (*c < 0x80 && (*c | 0x20) >= 'a' && (*c | 0x20) <= 'z') || *c == '_';
        length += (size_t)snprintf(escaped.text + length, 4, plain ? "%c" : "%%%02X", *c);
    }
    return mw_path_format(&d->url, d->repo->error, "%s/%s/resolve/%s/%s", d->client.endpoint,
                          d->repo->name, *d->repo->commit ? d->repo->commit : "main", escaped.text);
}

/* Redirects are followed only within the Hub: a CDN's own ETag is no checksum. */
static mw_status ask_for_headers(download *d) {
    mw_hub_client *client = &d->client;
    mw_path url = d->url;
    curl_easy_setopt(client->curl, CURLOPT_NOBODY, 1L);
    for (int hops = 0; hops < 8; hops++) {
        int attempt = 0;
        do
            mw_hub_perform(client, url.text);
        while (mw_hub_should_retry(client, attempt++));
        MW_TRY(mw_hub_status(client));
        char *location = NULL;
        curl_easy_getinfo(client->curl, CURLINFO_REDIRECT_URL, &location);
        if ((*client->headers.linked_etag && *client->headers.linked_size) ||
            !mw_hub_owns(client, location))
            break;
        MW_TRY(mw_path_format(&url, d->repo->error, "%s", location));
    }
    return MW_OK;
}

static bool is_checksum(const char *tag) {
    return mw_is_hex(tag) && (strlen(tag) == 40 || strlen(tag) == 64);
}

static mw_status identify(download *d) {
    const mw_hub_headers *headers = &d->client.headers;
    MW_TRY(set_url(d));
    MW_TRY(ask_for_headers(d));
    const char *tag = *headers->linked_etag ? headers->linked_etag : headers->etag;
    const char *size = *headers->linked_size ? headers->linked_size : headers->size;
    tag += strspn(tag, "W/\"");
    snprintf(d->tag, sizeof d->tag, "%.*s", (int)strcspn(tag, "\""), tag);
    d->size = strtoull(size, NULL, 10);
    if (!*d->repo->commit && mw_is_hex(headers->commit))
        memcpy(d->repo->commit, headers->commit, strlen(headers->commit) + 1);
    if (!is_checksum(d->tag) || !*size || !*d->repo->commit)
        return mw_fail(d->repo->error, MW_ERROR_NETWORK,
                       "%s sent no commit, size or checksum for %s", d->client.endpoint, d->name);
    return set_url(d);
}

static mw_status start_over(download *d) {
    d->have = 0;
    if (fflush(d->file) != 0 || ftruncate(fileno(d->file), 0) != 0)
        return mw_file_failure(d->repo->error, "write", d->partial.text);
    return MW_OK;
}

static mw_status store(download *d, const char *data, size_t size) {
    const mw_model_options *options = d->repo->options;
    long code = 0;
    curl_easy_getinfo(d->client.curl, CURLINFO_RESPONSE_CODE, &code);
    if (code >= 300)
        return MW_OK;
    if (!d->receiving && code != 206) /* the server ignored the range */
        MW_TRY(start_over(d));
    d->receiving = true;
    if (size > d->size - d->have)
        return mw_fail(d->repo->error, MW_ERROR_NETWORK, "%s is longer than the Hub said", d->name);
    if (fwrite(data, 1, size, d->file) != size || fflush(d->file) != 0)
        return mw_file_failure(d->repo->error, "write", d->partial.text);
    d->have += size;
    if (options->progress && !options->progress(options->user, d->name, d->have, d->size))
        return mw_fail(d->repo->error, MW_ERROR_CANCELLED, "the download was cancelled");
    return MW_OK;
}

static size_t receive(char *data, size_t size, size_t count, void *context) {
    download *d = context;
    d->failure = store(d, data, size * count);
    return d->failure == MW_OK ? size * count : 0;
}

static mw_status transfer(download *d) {
    CURL *curl = d->client.curl;
    curl_easy_setopt(curl, CURLOPT_HTTPGET, 1L);
    curl_easy_setopt(curl, CURLOPT_FOLLOWLOCATION, 1L);
    curl_easy_setopt(curl, CURLOPT_BUFFERSIZE, 512L << 10);
    curl_easy_setopt(curl, CURLOPT_WRITEFUNCTION, receive);
    curl_easy_setopt(curl, CURLOPT_WRITEDATA, d);
    uint64_t furthest = d->have;
    for (int attempt = 0; d->have < d->size; attempt++) {
        char range[32];
        snprintf(range, sizeof range, "%" PRIu64 "-", d->have);
        curl_easy_setopt(curl, CURLOPT_RANGE, d->have ? range : NULL);
        d->receiving = false;
        mw_hub_perform(&d->client, d->url.text);
        MW_TRY(d->failure);
        if (d->have > furthest) { /* only failures in a row count */
            furthest = d->have;
            attempt = 0;
        }
        if (d->have < d->size && !mw_hub_should_retry(&d->client, attempt))
            return mw_hub_status(&d->client);
    }
    return MW_OK;
}

static bool checksum_holds(FILE *file, uint64_t size, const char *tag) {
    bool git = strlen(tag) == 40;
    char buffer[1 << 15];
    unsigned char digest[EVP_MAX_MD_SIZE];
    unsigned length = 0;
    EVP_MD_CTX *hash = EVP_MD_CTX_new();
    bool fine = hash && EVP_DigestInit_ex(hash, git ? EVP_sha1() : EVP_sha256(), NULL);
    if (fine && git)
        EVP_DigestUpdate(hash, buffer, (size_t)snprintf(buffer, 32, "blob %" PRIu64, size) + 1);
    rewind(file);
    for (size_t got; fine && (got = fread(buffer, 1, sizeof buffer, file));)
        EVP_DigestUpdate(hash, buffer, got);
    fine = fine && EVP_DigestFinal_ex(hash, digest, &length);
    EVP_MD_CTX_free(hash);
    for (size_t i = 0; i < length; i++)
        snprintf(buffer + 2 * i, 3, "%02x", digest[i]);
    return fine && !strcmp(buffer, tag);
}

static bool has_checksum(const char *path, const char *tag) {
    FILE *file = fopen(path, "rb");
    bool holds = file && checksum_holds(file, (uint64_t)mw_file_size(path), tag);
    if (file)
        fclose(file);
    return holds;
}

bool mw_hub_is_intact(const char *path) {
    mw_path target = {""};
    const char *slash =
        readlink(path, target.text, sizeof target.text - 1) > 0 ? strrchr(target.text, '/') : NULL;
    return slash && is_checksum(slash + 1) ? has_checksum(path, slash + 1)
                                           : mw_file_size(path) >= 0;
}

static mw_status transfer_and_check(download *d) {
    /* What an earlier run left may be the damaged part, so that earns a second try. */
    for (bool resumed = true; resumed;) {
        resumed = d->have > 0;
        MW_TRY(transfer(d));
        if (d->have == d->size && checksum_holds(d->file, d->size, d->tag))
            return MW_OK;
        MW_TRY(start_over(d));
    }
    return mw_fail(d->repo->error, MW_ERROR_NETWORK,
                   "the download of %s does not match its checksum", d->name);
}

static mw_status fetch_blob(download *d) {
    mw_error *error = d->repo->error;
    if (has_checksum(d->blob.text, d->tag))
        return MW_OK;
    MW_TRY(mw_path_format(&d->partial, error, "%s.incomplete", d->blob.text));
    MW_TRY(mw_make_parents(d->partial.text, error));
    d->have = (uint64_t)MW_MAX(mw_file_size(d->partial.text), 0);
    d->file = fopen(d->partial.text, "a+b");
    if (!d->file)
        return mw_file_failure(error, "create", d->partial.text);
    mw_status status = transfer_and_check(d);
    if (status == MW_OK)
        return mw_publish(d->file, d->partial.text, d->blob.text, error);
    fclose(d->file);
    return status;
}

static mw_status link_snapshot(const download *d) {
    mw_path link, target, up = {"../../"};
    for (const char *slash = d->name; (slash = strchr(slash, '/')); slash++) {
        MW_TRY(mw_path_format(&target, d->repo->error, "../%s", up.text));
        up = target;
    }
    MW_TRY(mw_path_format(&target, d->repo->error, "%sblobs/%s", up.text, d->tag));
    MW_TRY(mw_repo_snapshot(d->repo, d->name, &link));
    MW_TRY(mw_make_parents(link.text, d->repo->error));
    if (mw_file_size(link.text) == (int64_t)d->size)
        return MW_OK;
    unlink(link.text);
    return symlink(target.text, link.text) == 0
               ? MW_OK
               : mw_file_failure(d->repo->error, "create", link.text);
}

static mw_status run(download *d) {
    mw_repo *repo = d->repo;
    mw_path lock_path;
    int lock;
    MW_TRY(mw_hub_connect(repo, &d->client));
    MW_TRY(identify(d));
    MW_TRY(mw_path_format(&d->blob, repo->error, "%s/%s/blobs/%s", repo->root.text, repo->folder,
                          d->tag));
    MW_TRY(mw_path_format(&lock_path, repo->error, "%s/.locks/%s/%s.lock", repo->root.text,
                          repo->folder, d->tag));
    MW_TRY(mw_lock(lock_path.text, &lock, repo->error));
    mw_status status = fetch_blob(d);
    if (status == MW_OK)
        status = link_snapshot(d);
    close(lock);
    return status;
}

mw_status mw_hub_download(mw_repo *repo, const char *file) {
    mw_path cached;
    if (*repo->commit && mw_repo_snapshot(repo, file, &cached) == MW_OK &&
        mw_hub_is_intact(cached.text))
        return MW_OK;
    download d = {.repo = repo, .name = file};
    mw_status status = run(&d);
    mw_hub_disconnect(&d.client);
    return status;
}
