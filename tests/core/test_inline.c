/* Where ghost text ends, on a model that says what it is told to; and its confidence, against
 * enumeration. */
#include "check.h"

#include <stdio.h>

#include "text/utf8.h"

enum {
    END = 256,
    SCRIPT = 257,
    MOST = 64
};

/* The vocabulary is the 256 bytes, an end, and then the script's tokens in order. */
typedef struct {
    char bytes[256];
    mw_piece pieces[SCRIPT + MOST];
    double chances[MOST];
    size_t count;
} speaker;

static bool tokenize(void *user, const char *text, size_t length, bool special, mw_token *ids,
                     size_t capacity, size_t *count) {
    (void)user, (void)special;
    for (size_t i = 0; i < MW_MIN(length, capacity); i++)
        ids[i] = (unsigned char)text[i];
    *count = length;
    return true;
}

static mw_status speak(void *user, mw_pass *pass, mw_error *error) {
    const speaker *s = user;
    (void)error;
    for (size_t i = 0; i < mw_pass_count(pass); i++) {
        const mw_query *query = mw_pass_query(pass, i);
        mw_token last = query->path[query->length - 1];
        size_t next = last < SCRIPT ? 0 : (size_t)last - SCRIPT + 1;
        double row[SCRIPT + MOST], chance = next < s->count ? s->chances[next] : 1;
        for (size_t id = 0; id < SCRIPT + s->count; id++)
            row[id] = id < END ? log((1 - chance) / 256) : -INFINITY;
        row[next < s->count ? SCRIPT + next : END] = log(chance);
        mw_pass_answer(pass, i, (mw_row){row, MW_F64, 1});
    }
    return MW_OK;
}

/* A script is tokens between bars. One that starts with `~` is unlikely, and with `?` in doubt. */
static void learn(speaker *s, const char *script) {
    for (size_t id = 0; id < END; id++) {
        s->bytes[id] = (char)id;
        s->pieces[id] = (mw_piece){&s->bytes[id], 1, MW_TOKEN_TEXT};
    }
    s->pieces[END] = (mw_piece){"<end>", 5, MW_TOKEN_END};
    for (const char *at = script; *at; at += *at == '|', s->count++) {
        s->chances[s->count] = *at == '~' ? 0.2 : *at == '?' ? 0.7 : 1;
        at += *at == '~' || *at == '?';
        s->pieces[SCRIPT + s->count] = (mw_piece){at, (uint32_t)strcspn(at, "|"), MW_TOKEN_TEXT};
        at += strcspn(at, "|");
    }
}

typedef struct {
    const char *before, *after, *script, *shown;
    mw_finish cause;
    const char *settings;
} example;

static mw_finish suggest(example e, char *shown, size_t room) {
    speaker s = {0};
    learn(&s, e.script);
    mw_vocab *vocab;
    table t = {0};
    mw_tokenizer tokenizer = {.size = sizeof tokenizer,
                              .pieces = s.pieces,
                              .piece_count = SCRIPT + s.count,
                              .bos = END,
                              .tokenize = tokenize};
    mw_engine engine = {.size = sizeof engine, .evaluate = speak, .user = &s};
    assert_int_equal(mw_vocab_new(&tokenizer, &vocab, NULL), MW_OK);
    assert_int_equal(mw_session_new(vocab, &engine, &t.session, NULL), MW_OK);
    mw_request request = mw_request_for(MW_INLINE, e.before);
    request.suffix = e.after;
    request.suffix_length = strlen(e.after);
    char settings[128];
    snprintf(settings, sizeof settings, "conditioning=0 %s", e.settings ? e.settings : "");
    mw_job *job = run_with(&t, request, settings);
    snprintf(shown, room, "%s", mw_job_result(job)->text);
    mw_finish cause = mw_job_result(job)->finish;
    mw_job_free(job);
    mw_session_free(t.session);
    mw_vocab_free(vocab);
    return cause;
}

static void check_examples(const example *examples, size_t count) {
    for (const example *e = examples; e < examples + count; e++) {
        char shown[256];
        mw_finish cause = suggest(*e, shown, sizeof shown);
        if (strcmp(shown, e->shown) != 0 || (e->cause && cause != e->cause))
            fail_msg("'%s' then '%s' before '%s' gives '%s', for cause %d", e->before, e->script,
                     e->after, shown, cause);
    }
}

/* clang-format off */
TEST(it_fits_the_text_after_the_cursor) {
    static const example examples[] = {
        {"json.load(", ")", "f|)|\n", .shown = "f", MW_FINISH_SUFFIX},
        {"print(\"Hello, wor", "\")", "ld|!\");", .shown = "ld!", MW_FINISH_SUFFIX},
        {"print(\"a", "\", end='')", " \\\"b\\\"|\")", .shown = " \\\"b\\\""},
        {"so qui", "ckly.", "ckly|.", .shown = "", MW_FINISH_SUFFIX},
        {"so qu", "ly.", "ick|ly|.", .shown = "ick"},
        {"so qui", "ckly.", "te| a| bit|\n", .shown = ""},
        {"the sto", " today.", "re| to| buy|\n", .shown = "re"},
        {"the sto", " today.", "re| early| today", .shown = "re early"},
        {"f(", ")", "g|(|x|)|)", .shown = "g(x)"},
        {"f(", ")", "go|(|~x|)|)", .shown = "go"},
        {"f(", ")", "ab|, \"|~b", .shown = "ab"},
        {"f(", ")", "a|]|\n", .shown = "a"},
        {"f([", ")", "a|]|)", .shown = "a]"},
        {"f(", ", b)", "a|, |b", .shown = "a"},
        {"f(\n  a", "\n)\n", "bc|)|\n", .shown = "bc"},
        {"{\n  f(a", "\n}\n", "bc|);|\n", .shown = "bc);"},
        {"/* a", "\n */\n", " b| */", .shown = " b"},
        {"total = ", "\nfor x in xs:\n", "10|\n|for| x in xs:\n", .shown = "10", MW_FINISH_SUFFIX},
        {"  ret", "\n  return x\n", "urn|~ x|\n", .shown = "", MW_FINISH_SUFFIX},
        {"  ret", "\n  return x\n", "urn|~ y|\n", .shown = "urn"},
        {"  ret", "\n  # why\n  return x\n", "urn| x|\n", .shown = ""},
        {"  ret", "\ndef g():\n  return x\n", "urn| x|\n", .shown = "urn x"},
        {"他说（", "）", "你好|）", .shown = "你好"},
    };
    check_examples(examples, MW_COUNT(examples));
}

TEST(it_shows_what_is_worth_its_risk) {
    static const example examples[] = {
        {"x", "", " = first_argument|? + b|\n", .shown = " = first_argument", MW_FINISH_CONFIDENCE},
        {"x", "", " = first_argument|? + b|\n", .shown = " = first_argument + b", .settings = "min_confidence=0"},
        {"x", "", " =|? b|\n", .shown = " = b"},
        {"a", "", "?b|\n", .shown = ""},
        {"a", "", "?b", .shown = ""},
        {"a", "", "?bcd|\n", .shown = "bcd"},
        {"a", "", "b|\n", .shown = ""},
        {"a", "", "bc|\n|  second line|\n|  third|\n|~x", .shown = "bc\n  second line\n  third"},
        {"a", "", " = first_argument_of_many|\n|?b|\n", .shown = " = first_argument_of_many"},
        {"a", "", "bc|\n|second|\n", .shown = "bc", MW_FINISH_LINE, "block=0"},
        {"a\n  ", "", "if| n|~ <", .shown = ""},
        {"a\n  ", "", "pass|\n", .shown = "pass"},
        {"a\n  ", "", "if| n| <=| 1|~0", .shown = ""},
        {"a\n  ", "", "if| count|~ <", .shown = "if count"},
        {"a\n\tb\nc", "", "de|\n|  f|\n", .shown = "de", MW_FINISH_INDENT},
        {"def one():\n  pass\ndef o", "", "ne|():|\n", .shown = "", MW_FINISH_REPEAT},
        {"def one():\n  pass\ndef o", "", "nes|():|\n", .shown = "nes():"},
        {"def one():\n  p", "", "ass|\n|def one():|\n", .shown = "ass", MW_FINISH_REPEAT},
    };
    check_examples(examples, MW_COUNT(examples));
}

TEST(it_ends_in_neither_blanks_nor_half_a_word) {
    static const example examples[] = {
        {"x += it", "", "em|\n    ", .shown = "em"},
        {"x", "", " =| |~1", .shown = " =", MW_FINISH_CONFIDENCE},
        {"x", "", " |\t|\n", .shown = ""},
        {"a", "", " big| ele|~phant", .shown = " big"},
        {"so", "", " I|~'m", .shown = ""},
        {"so", "", " I|'|~m", .shown = ""},
        {"so", "", " I|’m|~ here", .shown = " I’m"},
        {"x['", "", "ab|~']", .shown = "ab"},
        {"pi", "", " is| 3|~.14", .shown = " is"},
        {"你", "", "好|，|~世界", .shown = "好，"},
        {"你", "", "好好|~。", .shown = "好好"},
        {"caf\xC3", "", "\xA9s| au|~x", .shown = "\xA9s"},
        {"a", "", " b|\xFF", .shown = ""},
        {"a", "", " b| c|d", .shown = " b", MW_FINISH_LENGTH, "max_tokens=2"},
        {"a", "", " b|;| c", .shown = " b", MW_FINISH_STOP, "stop=;"},
        {"a", "", " b", .shown = " b", MW_FINISH_END},
        {"import os\r\nimport js", "", "on|\r\n", .shown = "on"},
    };
    check_examples(examples, MW_COUNT(examples));
}

TEST(a_block_ends_with_its_indentation_its_confidence_or_a_repeat) {
    static const char block[] = "block=1";
    static const example examples[] = {
        {"  a", "", "b|\n  c|\n\n  d|\ne", .shown = "b\n  c\n\n  d", MW_FINISH_INDENT, block},
        {"if a {", "", "\n  b|\n}|\nc", .shown = "\n  b\n}", MW_FINISH_INDENT, block},
        {"a", "", "b|\n|c|~ d|\n", .shown = "b", MW_FINISH_CONFIDENCE, block},
        {"- ap", "", "ple|\n- pear|\n- apple|\n", .shown = "ple\n- pear", MW_FINISH_REPEAT, block},
        {"1. ap", "", "ple|\n2. apple|\n", .shown = "ple", MW_FINISH_REPEAT, block},
        {"t = ", "\nfor x:\n", "0|\nfor x:|\n", .shown = "0", MW_FINISH_SUFFIX, block},
        {"f {\n  a", "\n}", "b|\n  c }|\n", .shown = "b", MW_FINISH_SUFFIX, block},
        {"x\r\na", "", "b|\n|c|\r\n|d", .shown = "b\r\nc\r\nd", MW_FINISH_END, block},
        {"x\na", "", "b|\r\n|c", .shown = "b\nc", MW_FINISH_END, block},
        {"f(", ")", "a|\n|b", .shown = "a", MW_FINISH_LINE, block},
    };
    check_examples(examples, MW_COUNT(examples));
}
/* clang-format on */

static void random_parts(uint64_t seed, const char *between, char *text) {
    static const char *const parts[] = {"a", "bc", " ", "(", ")",  "[",
                                        "]", "\"", ",", "é", "\n", "~d"};
    *text = '\0';
    for (size_t i = 0, at = 0; i < 1 + seed % 9; i++)
        at += (size_t)sprintf(text + at, "%s%s", i ? between : "",
                              parts[mw_mix(seed, i) % MW_COUNT(parts)]);
}

static int count_of(const char *text, char wanted) {
    int count = 0;
    for (; *text; text++)
        count += *text == wanted;
    return count;
}

TEST(whatever_the_model_says_inside_closed_brackets_keeps_them_balanced) {
    static const char *const places[][2] = {{"f(", ")"}, {"f([x", "])"}, {"f(\"a", "\"), b"}};
    size_t shown_count = 0;
    for (uint64_t seed = 0; seed < 3000; seed++) {
        char script[128], shown[128];
        random_parts(seed, "|", script);
        suggest((example){places[seed % 3][0], places[seed % 3][1], .script = script}, shown,
                sizeof shown);
        size_t length = strlen(shown);
        shown_count += length > 0;
        if (count_of(shown, '(') != count_of(shown, ')') ||
            count_of(shown, '[') != count_of(shown, ']') || count_of(shown, '"') % 2 ||
            strchr(shown, '\n') || (length && shown[length - 1] == ' ') ||
            mw_utf8_valid(shown, length) != length)
            fail_msg("'%s' gives '%s'", script, shown);
    }
    assert_true(shown_count > 500);
}

static double share_that_starts(const outcomes *truth, const char *text, size_t length) {
    double mass = 0;
    for (const outcome *o = truth->all.at; o < truth->all.at + truth->all.count; o++)
        mass += strncmp(o->text, text, length) ? 0 : o->probability;
    return mass / truth->total;
}

TEST(the_confidence_is_a_true_lower_bound_and_alternatives_differ) {
    size_t shown = 0, listed = 0;
    for (uint64_t seed = 0; seed < 200; seed++) {
        table t = {.ends_at = 6, .adds_bos = true};
        char prompt[8];
        table_randomize(&t, seed);
        table_random_text(~seed, 2 + seed % 3, prompt);
        open_table(&t);
        outcomes truth = enumerate(&t, &(mw_token){TABLE_BOS}, 1, prompt);
        mw_job *alone = ask(&t, MW_INLINE, prompt, WHOLE_TAIL "min_confidence=0.05 block=1");
        mw_job *job = ask(&t, MW_INLINE, prompt, WHOLE_TAIL "min_confidence=0.05 block=1 count=3");
        const mw_result *result = mw_job_result(job);
        assert_string_equal(result->text, mw_job_result(alone)->text);
        assert_true(result->text_length ? result->confidence >= 0.05 : result->confidence == 0);
        for (const mw_suggestion *s = result->suggestions;
             s < result->suggestions + result->suggestion_count; s++) {
            assert_true(s->probability <= share_that_starts(&truth, s->text, s->length) + ROUNDING);
            for (const mw_suggestion *earlier = result->suggestions; earlier < s; earlier++)
                assert_string_not_equal(earlier->text, s->text);
        }
        shown += result->text_length > 0;
        listed += result->suggestion_count;
        mw_job_free(job), mw_job_free(alone);
        free(truth.all.at);
        table_close(&t);
    }
    assert_true(shown > 50 && listed > 300);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(it_fits_the_text_after_the_cursor),
        cmocka_unit_test(it_shows_what_is_worth_its_risk),
        cmocka_unit_test(it_ends_in_neither_blanks_nor_half_a_word),
        cmocka_unit_test(a_block_ends_with_its_indentation_its_confidence_or_a_repeat),
        cmocka_unit_test(whatever_the_model_says_inside_closed_brackets_keeps_them_balanced),
        cmocka_unit_test(the_confidence_is_a_true_lower_bound_and_alternatives_differ),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
