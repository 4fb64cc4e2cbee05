/* A schema's strings, numbers and listed values. */
#include "schema/translation.h"

#include "base/limits.h"

enum {
    /* Up to here a length is counted by a chain of rules, whose masks XGrammar keeps. Under a
     * repeat, it would try every token again at each step. */
    LONGEST_COUNTED = 256,
    /* But it writes each repeat out as a hundred rules, while all lengths share one chain. */
    FEW_REPEATS = 16,
    FEW_VALUES = 16 /* that XGrammar follows one by one as quickly as in a tree */
};

#define PLAIN "[ !#-\\u005B\\u005D-\\uD7FF\\uE000-\\U0010FFFF]"

/* A string's rest is a rule that ends in itself, since XGrammar can then judge nearly all tokens
 * once and for all. */
static const char COMMON_RULES[] =
    "value ::= object | array | string | number | \"true\" | \"false\" | \"null\"\n"
    "object ::= \"{\" (string \": \" value (\", \" string \": \" value)*)? \"}\"\n"
    "array ::= \"[\" (value (\", \" value)*)? \"]\"\n"
    "integer ::= \"0\" | \"-\"? [1-9] [0-9]{0,19}\n"
    "number ::= (integer | \"-0\") (\".\" [0-9]{1,20})? ([eE] [+\\-]? [0-2]? [0-9] [0-9]?)?\n"
    "string ::= \"\\\"\" rest\n"
    "rest ::= \"\\\"\" | " PLAIN " rest | \"\\\\\" escape rest (= [,:}\\]])\n"
    "character ::= " PLAIN " | \"\\\\\" escape\n"
    "escape ::= [\"\\\\/bfnrt] | \"u\" ([0-9a-ce-fA-CE-F] hex | [dD] [0-7]) hex hex | "
    "\"u\" [dD] [89abAB] hex hex \"\\\\u\" [dD] [c-fC-F] hex hex\n"
    "escaped ::= \"\\\\\" ([\"\\\\bfnrt] | \"u00\" [01] hex)\n"
    "hex ::= [0-9a-fA-F]";

void mw_write_common_rules(mw_translation *t) {
    for (size_t left = t->most_left; left > 0; left--)
        mw_write(&t->out, "\nleft%zu ::= \"\\\"\" | %s left%zu | \"\\\\\" escape left%zu", left,
                 PLAIN, left - 1, left - 1);
    mw_write(&t->out, "\nleft0 ::= \"\\\"\"\n%s", COMMON_RULES);
}

size_t mw_count_less(size_t count, size_t taken) {
    return count == MW_NO_MOST ? count
                               : MW_MIN(count - MW_MIN(count, taken), (size_t)MW_MAX_REPEATS);
}

/* ---- Strings ---- */

mw_term *mw_strings_of(mw_translation *t, const mw_shape *shape) {
    mw_terms *terms = &t->s->terms;
    mw_term *lengths =
        mw_repeat(terms, terms->any, shape->characters.least, shape->characters.most);
    return mw_both(terms, shape->string, lengths);
}

static const char *strings_of_length(mw_translation *t, mw_counts length) {
    mw_writer w = {.arena = &t->s->arena};
    size_t more = mw_count_less(length.most, length.least);
    bool has_chain =
        more == MW_NO_MOST || more <= LONGEST_COUNTED || t->long_lengths >= FEW_REPEATS;
    if (!length.least && more == MW_NO_MOST)
        return "string";
    mw_write(&w, "\"\\\"\" %s", length.least || !has_chain ? "character" : "");
    if (length.least || !has_chain)
        mw_write_repeats(&w, length.least,
                         has_chain ? length.least : mw_count_less(length.most, 0));
    if (more == MW_NO_MOST)
        mw_write(&w, " rest");
    else
        mw_write(&w, " left%zu", has_chain ? more : 0);
    if (!has_chain)
        t->long_lengths++;
    else if (more != MW_NO_MOST)
        t->most_left = MW_MAX(t->most_left, more);
    return w.text.at;
}

/* If the automaton is too large, first the lengths and then the patterns are left to the validator.
 */
mw_spelling_of mw_spell_strings(mw_translation *t, const mw_shape *shape) {
    mw_terms *terms = &t->s->terms;
    mw_term *tries[] = {mw_strings_of(t, shape), shape->string};
    if (shape->characters.least > MW_MAX_REPEATS)
        return (mw_spelling_of){0};
    for (size_t i = 0; shape->string != terms->all && i < MW_COUNT(tries); i++) {
        mw_term_rule rule = mw_write_automaton(terms, tries[i], true, &t->out);
        if (!rule.is_too_large)
            return (mw_spelling_of){
                rule.name ? mw_arena_format(terms->arena, "\"\\\"\" %s", rule.name) : NULL, i > 0};
    }
    return (mw_spelling_of){strings_of_length(t, shape->characters), shape->string != terms->all};
}

/* ---- Numbers ---- */

mw_spelling_of mw_spell_numbers(mw_translation *t, const mw_shape *shape) {
    mw_terms *terms = &t->s->terms;
    bool whole = !(shape->types & MW_JSON_FRACTION), is_divided = shape->number != terms->all;
    if (!shape->low.is_set && !shape->high.is_set && !is_divided)
        return (mw_spelling_of){whole ? "integer" : "number", false};
    t->has_extreme_bound |= mw_is_extreme(shape->low) || mw_is_extreme(shape->high);
    mw_term *between = mw_numbers_between(terms, shape->low, shape->high, whole);
    mw_term_rule rule = {.is_too_large = true};
    if (is_divided)
        rule = mw_write_automaton(terms, mw_both(terms, between, shape->number), false, &t->out);
    if (!rule.is_too_large)
        return (mw_spelling_of){rule.name, false};
    return (mw_spelling_of){mw_write_term(terms, between, false, &t->out).name, is_divided};
}

/* ---- Listed values ---- */

static void write_value(mw_writer *w, const mw_json *value) {
    bool is_object = value->type == MW_JSON_OBJECT;
    if (value->type == MW_JSON_STRING) {
        mw_write_json_string(w, value->text);
    } else if (!is_object && value->type != MW_JSON_ARRAY) {
        mw_write(w, "%.*s", (int)value->text.length, value->text.bytes);
    } else {
        mw_write(w, is_object ? "{" : "[");
        MW_EACH_MEMBER (member, value) {
            if (is_object) {
                mw_write_json_string(w, member->key);
                mw_write(w, ": ");
            }
            write_value(w, member);
            mw_write(w, "%s", member->next ? ", " : "");
        }
        mw_write(w, is_object ? "}" : "]");
    }
}

static int by_text(const void *left, const void *right) {
    return strcmp(*(const char *const *)left, *(const char *const *)right);
}

static size_t escape_length(const char *literal) {
    if (*literal != '\\')
        return 1;
    return literal[1] == 'u' ? strlen("\\u0000") : strlen("\\U00000000");
}

/* Sorted literals that agree up to `at`. */
static void write_tree(mw_writer *w, const char **literals, size_t count, size_t at, size_t depth) {
    for (size_t first = 0, end; first < count; first = end) {
        const char *own = literals[first] + at;
        size_t shared = escape_length(own);
        for (end = first + 1; count > FEW_VALUES && depth && *own != '"' && end < count &&
                              !strncmp(own, literals[end] + at, shared);)
            end++;
        if (end == first + 1) {
            mw_write(w, "%s\"%s", first ? " | " : "", own);
            continue;
        }
        while (own[shared] != '"' &&
               !strncmp(own, literals[end - 1] + at, shared + escape_length(own + shared)))
            shared += escape_length(own + shared);
        mw_write(w, "%s\"%.*s\" (", first ? " | " : "", (int)shared, own);
        write_tree(w, literals + first, end - first, at + shared, depth - 1);
        mw_write(w, ")");
    }
}

void mw_write_alternatives(mw_writer *w, const char **literals, size_t count) {
    if (count)
        qsort(literals, count, sizeof *literals, by_text);
    write_tree(w, literals, count, 0, MW_MAX_RULE_DEPTH / 2);
}

mw_spelling_of mw_spell_values(mw_translation *t, mw_json_list values, mw_demands demands) {
    mw_writer all = {.arena = &t->s->arena};
    MW_ARRAY(const char *) literals = {0};
    for (size_t i = 0; i < values.count; i++) {
        mw_writer own = {.arena = all.arena};
        if (!mw_meets_demands(t->s, demands, values.at[i]))
            continue;
        write_value(&own, values.at[i]);
        mw_write(&own, "\"");
        MW_ARENA_PUSH(all.arena, &literals, own.text.at);
    }
    mw_write_alternatives(&all, literals.at, literals.count);
    return (mw_spelling_of){all.text.at, false};
}
