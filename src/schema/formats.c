#include "schema/formats.h"

#include "base/base.h"

/* ---- RFC 3339 ---- */

#define YEAR "([1-9][0-9]{3}|0[1-9][0-9]{2}|00[1-9][0-9]|000[1-9])"
#define FOURTH "(0[48]|[2468][048]|[13579][26])"
#define DATE                                                                                       \
    "(" YEAR "-((0[1-9]|1[0-2])-(0[1-9]|1[0-9]|2[0-8])|(0[13-9]|1[0-2])-(29|30)|"                  \
    "(0[13578]|1[02])-31)|([0-9]{2}" FOURTH "|" FOURTH "00)-02-29)"
#define CLOCK "([01][0-9]|2[0-3]):[0-5][0-9]"
#define TIME CLOCK ":[0-5][0-9](\\.[0-9]{1,9})?([Zz]|[+-]" CLOCK ")"
/* It has no fractions, and skips no unit between its first and its last. */
#define COUNT "[0-9]{1,9}"
#define UNITS(large, middle, small)                                                                \
    COUNT "(" large "(" COUNT middle "(" COUNT small ")?)?|" middle "(" COUNT small ")?|" small ")"
#define PERIOD "T" UNITS("H", "M", "S")
#define DURATION "P(" COUNT "W|" UNITS("Y", "M", "D") "(" PERIOD ")?|" PERIOD ")"

/* ---- Addresses ---- */

#define HEX "[0-9a-fA-F]"
#define BYTE "(25[0-5]|2[0-4][0-9]|1[0-9]{2}|[1-9]?[0-9])"
#define IPV4 BYTE "(\\." BYTE "){3}"
#define GROUP HEX "{1,4}"
#define LOW_HALF "(" GROUP ":" GROUP "|" IPV4 ")"
#define GROUPS(count) "(" GROUP ":){" #count "}"
#define UP_TO(count) "((" GROUP ":){0," #count "}" GROUP ")?::"
#define IPV6                                                                                       \
    "((" GROUPS(6) "|::" GROUPS(5) "|" UP_TO(0) GROUPS(4) "|" UP_TO(1) GROUPS(3) "|" UP_TO(2)      \
        GROUPS(2) "|" UP_TO(3) GROUPS(1) "|" UP_TO(4) ")" LOW_HALF "|" UP_TO(5) GROUP              \
        "|" UP_TO(6) ")"
#define LABEL "[A-Za-z0-9]([A-Za-z0-9-]{0,61}[A-Za-z0-9])?"
#define HOST LABEL "(\\." LABEL ")*"
#define ATOM "[A-Za-z0-9!#$%&'*+/=?^_`{|}~-]+"

/* ---- RFC 3986, whose text may also have the characters in `more` ---- */

#define CHARACTER(more) "([A-Za-z0-9._~!$&'()*+,;=" more "-]|%" HEX HEX ")"
#define AUTHORITY(more)                                                                            \
    "//(" CHARACTER(":" more) "*@)?(\\[" IPV6 "\\]|" CHARACTER(more) "*)(:[0-9]*)?"
#define SEGMENTS(more) "(/" CHARACTER(":@/" more) "*)?"
#define QUERY(more) "(\\?" CHARACTER(":@/?" more) "*)?(#" CHARACTER(":@/?" more) "*)?"
#define ROOTED(more)                                                                               \
    AUTHORITY(more) SEGMENTS(more) "|/(" CHARACTER(":@" more) "+" SEGMENTS(more) ")?"
#define SCHEME "[A-Za-z][A-Za-z0-9+.-]*:"
#define URI(more)                                                                                  \
    SCHEME "(" ROOTED(more) "|" CHARACTER(":@" more) "+" SEGMENTS(more) ")?" QUERY(more)
#define RELATIVE(more) "(" ROOTED(more) "|" CHARACTER("@" more) "+" SEGMENTS(more) ")?" QUERY(more)
#define WIDE "\\u00A0-\\uD7FF\\uF900-\\uFDCF\\uFDF0-\\uFFEF"

#define VARIABLE "([A-Za-z0-9_]|%" HEX HEX ")+"
#define FIELD VARIABLE "(\\." VARIABLE ")*(:[1-9][0-9]{0,3}|\\*)?"
#define POINTER "(/([^~/]|~[01])*)*"

/* The last few are pydantic's. */
static const char *const FORMATS[][2] = {
    {"date", DATE},
    {"time", TIME},
    {"date-time", DATE "[Tt]" TIME},
    {"duration", DURATION},
    {"uuid", HEX "{8}(-" HEX "{4}){3}-" HEX "{12}"},
    {"ipv4", IPV4},
    {"ipv6", IPV6},
    {"hostname idn-hostname", "(?=.{1,253}$)" HOST},
    {"email idn-email", ATOM "(\\." ATOM ")*@" HOST},
    {"uri url", URI("")},
    {"uri-reference", URI("") "|" RELATIVE("")},
    {"iri", URI(WIDE)},
    {"iri-reference", URI(WIDE) "|" RELATIVE(WIDE)},
    {"uri-template",
     "([!#$&(-;=?-\\[\\]_a-z~" WIDE "]|%" HEX HEX "|\\{[+#./;?&]?" FIELD "(," FIELD ")*\\})*"},
    {"json-pointer", POINTER},
    {"relative-json-pointer", "(0|[1-9][0-9]*)(#|" POINTER ")"},
    {"regex", ""},
    {"uuid4", HEX "{8}-" HEX "{4}-4" HEX "{3}-[89abAB]" HEX "{3}-" HEX "{12}"},
    {"ipvanyaddress", IPV4 "|" IPV6}};

const char *mw_format_regex(const char *name) {
    for (size_t i = 0; i < MW_COUNT(FORMATS); i++)
        if (mw_is_listed(FORMATS[i][0], name))
            return FORMATS[i][1];
    return NULL;
}
