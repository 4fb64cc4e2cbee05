#include "hub/transfer.h"

#include "hub/files.h"

/* libcurl counts these calls. It is never cleaned up, as the program may use it too. */
void mw_http_set_up(void) {
    curl_global_init(CURL_GLOBAL_DEFAULT);
}

/* NULL leaves the choice to libcurl. */
static const char *certificates(void) {
    static const char *const of_systems[] = {
        "/etc/ssl/certs/ca-certificates.crt", /* Debian, Ubuntu, Arch */
        "/etc/pki/tls/certs/ca-bundle.crt",   /* Red Hat, and Fedora's older name */
        "/etc/pki/ca-trust/extracted/pem/tls-ca-bundle.pem",
        "/etc/ssl/ca-bundle.pem" /* openSUSE */};
    /* The curl command reads these, but the library does not. */
    const char *chosen = mw_environment("CURL_CA_BUNDLE");
    if (chosen || (chosen = mw_environment("SSL_CERT_FILE")))
        return chosen;
    /* The libcurl that our packages carry was built for no system, so its own file is missing. */
    const char *own = curl_version_info(CURLVERSION_NOW)->cainfo;
    if (!own || mw_file_size(own) >= 0)
        return NULL;
    for (size_t i = 0; i < MW_COUNT(of_systems); i++)
        if (mw_file_size(of_systems[i]) >= 0)
            return of_systems[i];
    return NULL;
}

CURL *mw_http_new(double patience) {
    CURL *curl = curl_easy_init();
    if (!curl)
        return NULL;
    long seconds = (long)ceil(fmin(patience, 1e6));
    curl_easy_setopt(curl, CURLOPT_USERAGENT, "midword/" MW_VERSION);
    curl_easy_setopt(curl, CURLOPT_NOSIGNAL, 1L);
#if LIBCURL_VERSION_NUM >= 0x075500
    curl_easy_setopt(curl, CURLOPT_PROTOCOLS_STR, "http,https");
#else
    curl_easy_setopt(curl, CURLOPT_PROTOCOLS, (long)(CURLPROTO_HTTP | CURLPROTO_HTTPS));
#endif
    curl_easy_setopt(curl, CURLOPT_MAXREDIRS, 8L);
    curl_easy_setopt(curl, CURLOPT_CONNECTTIMEOUT, MW_MIN(seconds, 30L));
    curl_easy_setopt(curl, CURLOPT_LOW_SPEED_LIMIT, 1L);
    curl_easy_setopt(curl, CURLOPT_LOW_SPEED_TIME, seconds);
    const char *trusted = certificates();
    if (trusted) {
        curl_easy_setopt(curl, CURLOPT_CAINFO, trusted);
        curl_easy_setopt(curl, CURLOPT_PROXY_CAINFO, trusted);
    }
    return curl;
}

mw_status mw_http_add_bearer(struct curl_slist **headers, const char *token, mw_error *error) {
    mw_path line;
    for (const char *c = token; *c; c++)
        if (*c <= ' ' || *c > '~' || c - token > 4000)
            return mw_fail(error, MW_ERROR_ARGUMENT,
                           "an access token must be printable ASCII without spaces");
    MW_TRY(mw_path_format(&line, error, "Authorization: Bearer %s", token));
    struct curl_slist *longer = curl_slist_append(*headers, line.text);
    MW_ALLOCATED(longer, error);
    *headers = longer;
    return MW_OK;
}

size_t mw_http_collect(char *data, size_t size, size_t count, void *bytes) {
    mw_bytes *body = bytes;
    return body->count < (64 << 20) && MW_APPEND(body, data, size * count) ? size * count : 0;
}

const char *mw_http_cause(CURLcode outcome) {
    if (outcome == CURLE_SSL_CACERT_BADFILE)
        return "no certificates to trust could be read; install the system's ca-certificates, or "
               "name a file of them in SSL_CERT_FILE";
    return curl_easy_strerror(outcome);
}

bool mw_http_is_busy(long code) {
    return code == 429 || code == 500 || (code >= 502 && code <= 504);
}

double mw_http_pause(CURL *curl, int attempt) {
    curl_off_t asked = 0;
    curl_easy_getinfo(curl, CURLINFO_RETRY_AFTER, &asked);
    return asked > 0 ? (double)asked : ldexp(0.125, attempt);
}
