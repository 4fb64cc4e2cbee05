#include "text/placeholders.h"

/* The Stack's, and then Dolma's. */
static const char *const PLACEHOLDERS[] = {"<EMAIL>",
                                           "<IP_ADDRESS>",
                                           "<KEY>",
                                           "<NAME>",
                                           "<PASSWORD>",
                                           "<USERNAME>",
                                           "|||EMAIL_ADDRESS|||",
                                           "|||IP_ADDRESS|||",
                                           "|||PHONE_NUMBER|||"};

static bool holds(mw_text text, const char *part) {
    return text.length && memmem(text.bytes, text.length, part, strlen(part));
}

mw_placeholders mw_placeholders_not_in(mw_text before, mw_text after) {
    mw_placeholders set = 0;
    for (size_t i = 0; i < MW_COUNT(PLACEHOLDERS); i++)
        if (!holds(before, PLACEHOLDERS[i]) && !holds(after, PLACEHOLDERS[i]))
            set |= 1U << i;
    return set;
}

mw_finding mw_is_in_placeholder(mw_placeholders set, mw_text text, size_t at, bool whole) {
    mw_finding found = MW_NO;
    for (size_t i = 0; at < text.length && i < MW_COUNT(PLACEHOLDERS); i++) {
        size_t length = set >> i & 1 ? strlen(PLACEHOLDERS[i]) : 0;
        for (size_t back = 0; back < length && back <= at; back++) {
            size_t written = MW_MIN(length, text.length - (at - back));
            if (mw_common_bytes(text.bytes + at - back, PLACEHOLDERS[i], written) < written)
                continue;
            if (written == length)
                return MW_YES;
            found = whole ? MW_NO : MW_TOO_SOON;
        }
    }
    return found;
}

bool mw_ends_in_placeholder(mw_placeholders set, mw_text text) {
    for (size_t i = 0; i < MW_COUNT(PLACEHOLDERS); i++) {
        size_t marks = strspn(PLACEHOLDERS[i], "<|"), length = strlen(PLACEHOLDERS[i]) - marks;
        if (set >> i & 1 && length <= text.length &&
            !memcmp(text.bytes + text.length - length, PLACEHOLDERS[i], length))
            return true;
    }
    return false;
}
