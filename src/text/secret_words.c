#include "text/secret_words.h"

#include "text/blanking.h"

/* A name speaks of a secret if one of its words holds one of these, */
static const char *const PARTS[] = {"secret",     "passw",         "passphrase", "passcode",
                                    "credential", "authorization", "mnemonic",   "apikey"};
/* or ends in one of these, as `authtoken` and `dbpass` do, */
static const char *const ENDINGS[] = {"token", "key", "pass", "pwd", "auth"};
/* or is one of these. */
static const char WORDS[] = "pw pin psk dsn otp jwt salt creds login cookie bearer pepper "
                            "webhook identified authenticate";
/* In the plural these are ordinary, unless another word says what kind they are. */
static const char PLURALS[] = "keys tokens", KINDS[] = "api access private signing encryption";
/* A name with one of these last is only about a secret, as `TOKEN_URL` is. */
static const char ABOUT[] = "url uri endpoint host path file dir name type field header label "
                            "length size count error prompt";

enum {
    LONGEST_WORD = 40
};

static void copy_lower(mw_text word, char own[LONGEST_WORD + 1]) {
    size_t length = MW_MIN(word.length, (size_t)LONGEST_WORD);
    for (size_t at = 0; at < length; at++)
        own[at] = mw_lower(word.bytes[word.length - length + at]);
    own[length] = '\0';
}

bool mw_is_one_of(mw_text word, const char *list) {
    char own[LONGEST_WORD + 1];
    copy_lower(word, own);
    const char *found = *own ? strstr(list, own) : NULL; /* which rules out most words quickly */
    return found && mw_is_listed(list, own);
}

static bool is_letter(char byte) {
    return mw_is_lower(byte) || mw_is_upper(byte);
}

/* `APIKey_2` has the words `API` and `Key`. The word is empty at the name's end. */
static mw_text next_word(mw_text name, size_t *at) {
    while (*at < name.length && !is_letter(name.bytes[*at]))
        ++*at;
    size_t begin = *at;
    for (; is_letter(mw_byte_at(name, *at)); ++*at) {
        bool starts_next =
            *at > begin && mw_is_upper(name.bytes[*at]) &&
            (mw_is_lower(name.bytes[*at - 1]) || mw_is_lower(mw_byte_at(name, *at + 1)));
        if (starts_next)
            break;
    }
    return mw_part(name, begin, *at);
}

static bool speaks_of_secret(mw_text word) {
    char own[LONGEST_WORD + 1];
    copy_lower(word, own);
    size_t length = strlen(own);
    for (size_t i = 0; i < MW_COUNT(PARTS); i++)
        if (strstr(own, PARTS[i]))
            return true;
    for (size_t i = 0; i < MW_COUNT(ENDINGS); i++)
        if (length >= strlen(ENDINGS[i]) && !strcmp(own + length - strlen(ENDINGS[i]), ENDINGS[i]))
            return true;
    return mw_is_one_of(word, WORDS);
}

mw_name_kind mw_kind_of_name(mw_text name) {
    mw_text last = {"", 0};
    bool speaks = false;
    size_t at = 0;
    for (mw_text word; (word = next_word(name, &at)).length; last = word) {
        speaks = speaks || speaks_of_secret(word) ||
                 (mw_is_one_of(word, PLURALS) && mw_is_one_of(last, KINDS));
    }
    if (!speaks || mw_is_one_of(last, ABOUT))
        return MW_ORDINARY_NAME;
    return mw_is_one_of(name, "key") ? MW_DOUBTFUL_NAME : MW_SECRET_NAME;
}
