#include "text/secrets.h"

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
    ".docker", ".gnupg",
    /* Keys. */
    "id_rsa*", "id_dsa*", "id_ecdsa*", "id_ed25519*", "*.pem", "*.key", "*.p8", "*.p12", "*.pfx",
    "*.ppk", "*.jks", "*.keystore", "*.kdbx", "*.gpg", "*.ovpn", "*.secret", "*.secrets",
    ".secret*"};

/* These are secrets as data, but `secrets.py` or `credentials.go` is only code about them. */
static const char *const STEMS[] = {"*secret",        "*secrets",     "secrets.*",
                                    "client_secret*", "*credentials", "service?account*",
                                    "token",          "passwords"};
static const char DATA[] = "json yaml yml toml ini cfg conf txt xml properties csv";

static bool matches_any(const char *name, const char *const *patterns, size_t count) {
    for (size_t i = 0; i < count; i++)
        if (fnmatch(patterns[i], name, 0) == 0)
            return true;
    return false;
}

/* Editors and people keep copies such as `.netrc~` and `server.key.bak`. */
static bool is_secret_part(mw_text part, bool is_last) {
    char name[256] = "";
    for (size_t at = 0; at < MW_MIN(part.length, sizeof name - 1); at++)
        name[at] = (char)(part.bytes[at] >= 'A' && part.bytes[at] <= 'Z' ? part.bytes[at] | 0x20
                                                                         : part.bytes[at]);
    name[strcspn(name, "~")] = '\0';
    char *dot = strrchr(name, '.');
    if (dot && mw_is_listed("bak old orig backup local swp", dot + 1))
        return matches_any(name, PATTERNS, MW_COUNT(PATTERNS)) ||
               is_secret_part((mw_text){name, (size_t)(dot - name)}, is_last);
    if (matches_any(name, PATTERNS, MW_COUNT(PATTERNS)))
        return true;
    if (dot && mw_is_listed(DATA, dot + 1))
        *dot = '\0';
    else if (dot)
        return false;
    return is_last && matches_any(name, STEMS, MW_COUNT(STEMS));
}

bool mw_is_secret_name(mw_text name) {
    for (size_t start = 0, end = 0; start < name.length; start = ++end) {
        while (end < name.length && name.bytes[end] != '/' && name.bytes[end] != '\\')
            end++;
        if (is_secret_part((mw_text){name.bytes + start, end - start}, end == name.length))
            return true;
    }
    return false;
}

/* The key's own lines must follow, so that code which only names the heading is no secret. */
bool mw_is_secret_text(mw_text text) {
    static const char heading[] = "PRIVATE KEY-----";
    for (const char *at;
         text.length && (at = memmem(text.bytes, text.length, heading, sizeof heading - 1));) {
        at += sizeof heading - 1;
        text = (mw_text){at, text.length - (size_t)(at - text.bytes)};
        for (size_t i = 0, run = 0; i < MW_MIN(text.length, 200); i++)
            if ((run = at[i] > ' ' && !strchr("-\"'\\", at[i]) ? run + 1 : 0) == 40)
                return true;
    }
    return false;
}
