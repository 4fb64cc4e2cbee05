/* Files that are secret as a whole: by their names, or by a private key in them. */
#include "text/blanking.h"

#include <fnmatch.h>

/* Each matches a part of the path, in any letter case. So a folder's name covers all that is in it.
 */
static const char *const PATTERNS[] = {
    /* Variables of the environment, and the start-up files that set them. */
    ".env*", "*.env", ".flaskenv", ".dev.vars", ".bashrc", ".bash_*", ".profile", ".zshrc",
    ".zshenv", ".zprofile", ".zlogin", ".kshrc", ".cshrc", ".tcshrc", "config.fish",
    "fish_variables", "*profile.ps1", ".renviron", ".rprofile", ".*_history", "*.tfvars",
    "*.tfvars.json", "*.tfstate*",
    /* Logins of tools. */
    ".netrc", "_netrc", ".npmrc", ".yarnrc*", ".pypirc", ".pgpass", ".my.cnf", ".htpasswd",
    ".git-credentials", ".s3cfg", ".boto", ".dockercfg", ".vault-token", ".authinfo*", "kubeconfig",
    "auth.json", "local.properties", "wp-config.php", ".git", ".ssh", ".aws", ".azure", ".kube",
    ".docker", ".gnupg", ".mcp.json", "mcp.json", "claude_desktop_config.json",
    /* Keys. */
    "id_rsa*", "id_dsa*", "id_ecdsa*", "id_ed25519*", "*.pem", "*.key", "*.p8", "*.p12", "*.pfx",
    "*.ppk", "*.jks", "*.keystore", "*.kdbx", "*.gpg", "*.ovpn", "*.secret", "*.secrets",
    ".secret*"};

/* These are secrets as data, but `secrets.py` or `credentials.go` is only code about them. */
static const char *const STEMS[] = {
    "*secret",          "*secrets", "*credential", "*credentials", "client_secret*",
    "service?account*", "token",    "*[_-]token",  "*apikey",      "*apikeys",
    "*[_-]key",         "api?keys", "*password",   "*passwords"};
/* So is all data in a folder of such a name. */
static const char FOLDERS[] = "secret secrets credential credentials passwords";
static const char DATA[] = "json yaml yml toml ini cfg conf txt xml properties csv";
static const char COPIES[] = "bak old orig backup local swp";

enum {
    LONGEST_PART = 255
};

static bool matches_any(const char *name, const char *const *patterns, size_t count) {
    for (size_t i = 0; i < count; i++)
        if (fnmatch(patterns[i], name, 0) == 0)
            return true;
    return false;
}

/* It has no extension, or one of data. */
static bool is_data(const char *name) {
    const char *dot = strrchr(name, '.');
    return !dot || mw_is_listed(DATA, dot + 1);
}

/* Each piece between dots counts, as in `credentials.prod.json` and `prod.env.json`. */
static bool has_secret_stem(char *name) {
    for (char *piece = name; *piece;) {
        char *end = piece + strcspn(piece, "."), *next = *end ? end + 1 : end;
        *end = '\0';
        if (matches_any(piece, STEMS, MW_COUNT(STEMS)) || (piece > name && !strcmp(piece, "env")))
            return true;
        piece = next;
    }
    return false;
}

/* Writes a part of a path in lower case. Editors and people keep copies such as `.netrc~` and
 * `server.key.bak`, so those endings are taken off. */
static void read_part(mw_text part, char name[LONGEST_PART + 1]) {
    size_t length = MW_MIN(part.length, (size_t)LONGEST_PART);
    for (size_t at = 0; at < length; at++)
        name[at] = mw_lower(part.bytes[at]);
    name[length] = '\0';
    name[strcspn(name, "~")] = '\0';
    for (char *dot; (dot = strrchr(name, '.')) && mw_is_listed(COPIES, dot + 1);)
        *dot = '\0';
}

bool mw_is_secret_name(mw_text name) {
    bool is_in_secret_folder = false;
    for (size_t start = 0, end = 0; start < name.length; start = ++end) {
        char part[LONGEST_PART + 1];
        while (end < name.length && name.bytes[end] != '/' && name.bytes[end] != '\\')
            end++;
        read_part(mw_part(name, start, end), part);
        if (matches_any(part, PATTERNS, MW_COUNT(PATTERNS)))
            return true;
        if (end == name.length)
            return is_data(part) && (is_in_secret_folder || has_secret_stem(part));
        is_in_secret_folder |= mw_is_listed(FOLDERS, part);
    }
    return false;
}

bool mw_gets_no_suggestions(mw_text name) {
    static const char *const messages[] = {"/COMMIT_EDITMSG", "/MERGE_MSG",     "/SQUASH_MSG",
                                           "/TAG_EDITMSG",    "/NOTES_EDITMSG", "/EDIT_DESCRIPTION",
                                           "/git-rebase-todo"};
    for (size_t i = 0; i < MW_COUNT(messages); i++)
        if (mw_stands_at(name, name.length - strlen(messages[i]), messages[i]))
            return false;
    return mw_is_secret_name(name);
}

/* The key's own text must follow, so that code which only names the heading is no secret. */
static bool has_key_after(mw_text text, const char *heading) {
    const size_t furthest = 400, shortest_key = 40;
    for (const char *at;
         text.length && (at = memmem(text.bytes, text.length, heading, strlen(heading)));) {
        text = mw_part(text, (size_t)(at - text.bytes) + strlen(heading), text.length);
        for (size_t i = 0, run = 0; i < MW_MIN(text.length, furthest); i++) {
            run =
                mw_is_alphanumeric(text.bytes[i]) || mw_is_among(text.bytes[i], "+/") ? run + 1 : 0;
            if (run == shortest_key)
                return true;
        }
    }
    return false;
}

bool mw_is_secret_text(mw_text text) {
    static const char *const headings[] = {"PRIVATE KEY-----", "PRIVATE KEY BLOCK-----",
                                           "PRIVATE KEY ----", "AGE-SECRET-KEY-", "Private-Lines:"};
    for (size_t i = 0; i < MW_COUNT(headings); i++)
        if (has_key_after(text, headings[i]))
            return true;
    return false;
}
