/* Secret values that can be told by how they look, wherever they stand. */
#include "text/blanking.h"

enum {
    SHORTEST_RANDOM = 16,
    SHORTEST_AFTER_START = 8,
    LONGEST_LOGIN = 256 /* the user and the password in a URL */
};

/* ---- Runs of letters and digits ---- */

/* How the services that issue tokens begin them. Nearly all such tokens also look random. */
static const char *const KNOWN_STARTS[] = {
    "ghp_",    "gho_",  "ghu_",     "ghs_",      "ghr_",      "github_pat_", "glpat-",
    "gldt-",   "glrt-", "xoxa-",    "xoxb-",     "xoxp-",     "xoxr-",       "xoxs-",
    "xapp-",   "sk-",   "sk_live_", "sk_test_",  "rk_live_",  "rk_test_",    "pk_live_",
    "whsec_",  "AKIA",  "ASIA",     "AIza",      "GOCSPX-",   "ya29.",       "eyJ",
    "SG.",     "pypi-", "dop_v1_",  "dckr_pat_", "shpat_",    "shpss_",      "sq0atp-",
    "sq0csp-", "hvs.",  "lin_api_", "gsk_",      "r8_",       "xai-",        "pplx-",
    "tskey-",  "glsa_", "sbp_",     "nvapi-",    "rubygems_", "PMAK-",       "ATATT"};

/* For each letter, those that follow it in 97% of the pairs in the words of source code. */
static const char *const USUAL_FOLLOWERS[26] = {"bcdfgiklmnprstuvxy",
                                                "aeijlorsuy",
                                                "acehiklorstu",
                                                "adeilorsu",
                                                "acdefgilmnopqrstvwxy",
                                                "aefilorstuy",
                                                "aehilnorsu",
                                                "aeiort",
                                                "abcdefglmnoprstvxz",
                                                "e",
                                                "eis",
                                                "adeilostuy",
                                                "abeimopsu",
                                                "acdefgiklnostuvy",
                                                "abcdefgiklmnoprstuvw",
                                                "aeiloprstuy",
                                                "u",
                                                "acdefgiklmnoprstuvy",
                                                "acehiklopstuy",
                                                "acdefhiloprstuwy",
                                                "abcdefgilmnprst",
                                                "aeio",
                                                "aehinors",
                                                "ceipt",
                                                "opst",
                                                "e"};

static bool is_in_run(char byte) {
    return mw_is_alphanumeric(byte) || byte == '_' || byte == '-' || byte == '+' || byte == '/' ||
           byte == '~';
}

static size_t run_end(mw_text text, size_t at) {
    while (is_in_run(mw_byte_at(text, at)))
        at++;
    return at;
}

/* A token may have several parts with dots between them, and padding at its end. */
static size_t token_end(mw_text text, size_t at) {
    while (is_in_run(mw_byte_at(text, at)) || mw_byte_at(text, at) == '=' ||
           (mw_byte_at(text, at) == '.' && is_in_run(mw_byte_at(text, at + 1))))
        at++;
    return at;
}

static bool has_known_start(mw_text text, size_t at) {
    for (size_t i = 0; i < MW_COUNT(KNOWN_STARTS); i++) {
        if (*KNOWN_STARTS[i] != text.bytes[at] || !mw_stands_at(text, at, KNOWN_STARTS[i]))
            continue;
        size_t rest = at + strlen(KNOWN_STARTS[i]);
        mw_text near = mw_part(text, 0, MW_MIN(text.length, rest + SHORTEST_AFTER_START));
        if (run_end(near, rest) == rest + SHORTEST_AFTER_START)
            return true;
    }
    return false;
}

/* How much more a pair of bytes speaks for random text than for a name. */
static int oddness(char first, char second) {
    const int odd = 3, usual = -1;
    if (!mw_is_alphanumeric(first) || !mw_is_alphanumeric(second))
        return usual;
    if (mw_is_digit(first) || mw_is_digit(second))
        return mw_is_digit(first) && mw_is_digit(second) ? 0 : odd;
    if (mw_is_lower(first) && mw_is_upper(second)) /* names have this too, but less often */
        return 1;
    size_t letter = (size_t)(mw_lower(first) - 'a') % MW_COUNT(USUAL_FOLLOWERS);
    return mw_is_among(mw_lower(second), USUAL_FOLLOWERS[letter]) ? usual : odd;
}

/* Some stretch of it is hexadecimal, or has many pairs that words lack. */
static bool looks_random(mw_text run) {
    const int odd_enough = 10;
    size_t hex_digits = 0;
    int stretch = 0;
    for (size_t at = 0; run.length >= SHORTEST_RANDOM && at < run.length; at++) {
        if (run.bytes[at] != '-') /* which a UUID has */
            hex_digits = mw_hex_digit((unsigned char)run.bytes[at]) >= 0 ? hex_digits + 1 : 0;
        if (at)
            stretch = MW_MAX(stretch + oddness(run.bytes[at - 1], run.bytes[at]), 0);
        if (hex_digits == SHORTEST_RANDOM || stretch >= odd_enough)
            return true;
    }
    return false;
}

/* Where a secret starts in this run; its end if none does. */
static size_t secret_in(mw_text text, size_t begin, size_t end) {
    if (looks_random(mw_part(text, begin, end)))
        return begin;
    for (size_t at = begin; at < end; at++) {
        bool starts_word = at == begin || !mw_is_alphanumeric(text.bytes[at - 1]);
        if (starts_word && has_known_start(text, at))
            return at;
    }
    return end;
}

static void blank_runs(const mw_blanking *b) {
    for (size_t at = 0; at < b->text.length;) {
        if (!is_in_run(b->text.bytes[at])) {
            at += mw_is_escaped_break(b->text, at) ? 2 : 1;
            continue;
        }
        size_t end = run_end(b->text, at), secret = secret_in(b->text, at, end);
        at = secret < end ? token_end(b->text, end) : end;
        mw_blank(b, secret, at);
    }
}

/* ---- Passwords beside a user ---- */

/* SIZE_MAX if there is none. */
static size_t find(mw_text text, size_t from, const char *word) {
    const char *found = memmem(text.bytes + from, text.length - from, word, strlen(word));
    return found ? (size_t)(found - text.bytes) : SIZE_MAX;
}

static mw_text word_at(mw_text text, size_t begin) {
    size_t end = begin;
    while (end - begin < LONGEST_LOGIN && (unsigned char)mw_byte_at(text, end) > ' ' &&
           text.bytes[end] != '"')
        end++;
    return mw_part(text, begin, end);
}

/* In `host:8080/@name`, no password follows the colon. */
static bool is_port(mw_text login, size_t at) {
    size_t end = at;
    while (mw_is_digit(mw_byte_at(login, end)))
        end++;
    return end > at && mw_byte_at(login, end) == '/';
}

static void blank_in_urls(const mw_blanking *b) {
    for (size_t at = 0; (at = find(b->text, at, "://")) != SIZE_MAX;) {
        at += strlen("://");
        mw_text login = word_at(b->text, at);
        size_t colon = find(login, 0, ":"), end = login.length;
        while (end > 0 && login.bytes[end - 1] != '@')
            end--;
        if (colon < end && colon < find(login, 0, "/") && !is_port(login, colon + 1))
            mw_blank(b, at + colon + 1, at + end - 1);
    }
}

/* As in `curl -u user:password`. */
static void blank_after_flag(const mw_blanking *b, const char *flag) {
    for (size_t at = 0; (at = find(b->text, at, flag)) != SIZE_MAX;) {
        at += strlen(flag);
        at += mw_byte_at(b->text, at) == '\\';
        at += mw_byte_at(b->text, at) == '"';
        mw_text login = word_at(b->text, at);
        size_t colon = find(login, 0, ":");
        if (colon != SIZE_MAX)
            mw_blank(b, at + colon + 1, at + login.length);
    }
}

/* ---- Keys ---- */

/* A file with a whole key is left out anyway. This takes a short one, or a part of one. */
static void blank_key_blocks(const mw_blanking *b) {
    for (size_t at = 0; (at = find(b->text, at, "PRIVATE KEY")) != SIZE_MAX;) {
        mw_text near = mw_part(b->text, 0, MW_MIN(at + MW_SECRET_REACH, b->text.length));
        size_t heading_end = find(near, at, "-----"), end = find(near, at, "-----END");
        at++;
        if (heading_end < end && end != SIZE_MAX) {
            mw_blank(b, heading_end + strlen("-----"), end);
            at = MW_MIN(end + strlen("-----END PRIVATE KEY"), b->text.length);
        }
    }
}

void mw_blank_by_shape(const mw_blanking *b) {
    blank_runs(b);
    blank_in_urls(b);
    blank_after_flag(b, " -u ");
    blank_after_flag(b, " --user ");
    blank_key_blocks(b);
}
