/* A schema's strings: their lengths, patterns and formats. */
#include "grammar/translation.h"

#include "grammar/regex.h"

/* Up to here a length is counted by a chain of rules, whose masks XGrammar keeps. Under a repeat,
 * it would try every token again at each step. */
enum {
    LONGEST_COUNTED = 256
};

#define YEAR "([1-9][0-9]{3}|0[1-9][0-9]{2}|00[1-9][0-9]|000[1-9])"
#define FOURTH "(0[48]|[2468][048]|[13579][26])"
#define DATE                                                                                       \
    "(" YEAR "-((0[1-9]|1[0-2])-(0[1-9]|1[0-9]|2[0-8])|(0[13-9]|1[0-2])-(29|30)|"                  \
    "(0[13578]|1[02])-31)|([0-9]{2}" FOURTH "|" FOURTH "00)-02-29)"
#define CLOCK "([01][0-9]|2[0-3]):[0-5][0-9]"
#define TIME CLOCK ":[0-5][0-9](\\.[0-9]{1,6})?(Z|[+-]" CLOCK ")"
#define SECONDS "[0-9]{1,4}S"
#define MINUTES "[0-9]{1,4}M(" SECONDS ")?"
#define PERIOD "T([0-9]{1,4}H(" MINUTES ")?|" MINUTES "|" SECONDS ")"
#define HEX "[0-9a-f]"
#define BYTE "(25[0-5]|2[0-4][0-9]|1[0-9]{2}|[1-9]?[0-9])"
#define HOST "([a-z0-9]{1,24}(-[a-z0-9]{1,24})?\\.){1,3}[a-z]{2,12}"

/* Each is a common part of its format that every validator takes. */
static const char *const FORMATS[][2] = {
    {"date", DATE},
    {"time", TIME},
    {"date-time", DATE "T" TIME},
    {"duration", "P([0-9]{1,4}D(" PERIOD ")?|" PERIOD ")"},
    {"uuid uuid4", HEX "{8}-" HEX "{4}-4" HEX "{3}-[89ab]" HEX "{3}-" HEX "{12}"},
    {"ipv4", BYTE "(\\." BYTE "){3}"},
    {"hostname", HOST},
    {"email", "[A-Za-z0-9_+-]{1,20}(\\.[A-Za-z0-9_+-]{1,20}){0,2}@" HOST},
    {"uri url uri-reference", "https?://" HOST "(/[A-Za-z0-9._~/?=&+-]{0,200})?"}};

/* The regex is NULL for a format that any string fits. */
static mw_status find_format(const mw_translation *t, const mw_json *format, const char **regex) {
    *regex = NULL;
    for (size_t i = 0; format && i < MW_COUNT(FORMATS); i++)
        if (mw_is_listed(FORMATS[i][0], format->text.bytes))
            *regex = FORMATS[i][1];
    if (format && !*regex && !mw_is_listed("binary password path", format->text.bytes))
        return mw_refuse_keyword(t, format, "names a format that cannot be enforced");
    return MW_OK;
}

static mw_status write_matching(mw_translation *t, const mw_json *keyword, mw_text regex,
                                size_t least, size_t most) {
    mw_lengths lengths;
    mw_error cause;
    mw_write(&t->out, "\"\\\"\" ");
    if (mw_regex_write(regex, true, &t->out, &lengths, &cause) != MW_OK)
        return mw_refuse_keyword(t, keyword, cause.message);
    mw_write(&t->out, " \"\\\"\"");
    bool too_short = lengths.least < (double)least;
    if (too_short || (most != MW_NO_MOST && lengths.most > (double)most))
        return mw_refuse_keyword(
            t, mw_json_get(keyword->parent, too_short ? "minLength" : "maxLength"),
            "cannot be enforced beside a pattern or a format that does not imply it");
    return MW_OK;
}

mw_status mw_write_string(mw_translation *t, const mw_json *schema) {
    const mw_json *pattern = mw_json_get(schema, "pattern"),
                  *format = mw_json_get(schema, "format");
    const char *regex;
    size_t least = 0, most = MW_NO_MOST;
    MW_TRY(mw_read_count(t, schema, "minLength", &least));
    MW_TRY(mw_read_count(t, schema, "maxLength", &most));
    MW_TRY(find_format(t, format, &regex));
    if (pattern && regex)
        return mw_refuse_keyword(t, format, "cannot be enforced beside pattern");
    if (pattern)
        return write_matching(t, pattern, pattern->text, least, most);
    if (regex)
        return write_matching(t, format, (mw_text){regex, strlen(regex)}, least, most);
    if (least > most)
        return mw_refuse_keyword(t, mw_json_get(schema, "minLength"), "is over maxLength");
    if (!least && most == MW_NO_MOST) {
        mw_write(&t->out, "string");
        return MW_OK;
    }
    if (!least && most && most <= LONGEST_COUNTED) {
        mw_write(&t->out, "\"\\\"\" left%zu", most);
        t->most_left = MW_MAX(t->most_left, most);
        return MW_OK;
    }
    mw_write(&t->out, "\"\\\"\" character");
    mw_write_repeats(&t->out, least, most);
    mw_write(&t->out, " \"\\\"\"");
    return MW_OK;
}
