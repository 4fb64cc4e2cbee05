#include "spelling.h"

#include <stdio.h>

const char *our_name_for(mw_text theirs) {
    static const char *const pairs[][2] = {{"-hf", "model"},
                                           {"--hf-repo", "model"},
                                           {"-c", "ctx"},
                                           {"--ctx-size", "ctx"},
                                           {"-ngl", "gpu-layers"},
                                           {"--n-gpu-layers", "gpu-layers"},
                                           {"-np", "parallel"},
                                           {"-md", "draft-model"},
                                           {"--temp", "temperature"},
                                           {"--n-predict", "max-tokens"},
                                           {"--chat-template-file", "chat-template"}};
    for (size_t i = 0; i < MW_COUNT(pairs); i++)
        if (mw_same_text(theirs, mw_string_text(pairs[i][0])))
            return pairs[i][1];
    return NULL;
}

bool is_nearer(const char *word, const char *known, size_t *distance) {
    size_t own = api_edit_distance(word, mw_string_text(known));
    if (own >= *distance || own > strlen(known) / 3 + 1 || own >= strlen(word))
        return false;
    *distance = own;
    return true;
}

/* The server takes any setting, but through one flag. */
static bool find_nearest(const command *chosen, const char *name, flag *nearest) {
    size_t distance = SIZE_MAX;
    flag f;
    for (size_t i = 0; flag_at(i, &f); i++)
        if ((has_flag(chosen, &f) || (!f.kinds && is_kind(chosen, "serve"))) &&
            is_nearer(name, f.name, &distance))
            *nearest = f;
    return distance != SIZE_MAX;
}

mw_status refuse_flag(const command *chosen, const char *word, mw_error *error) {
    char name[64], advice[96];
    snprintf(name, sizeof name, "%.*s", (int)strcspn(word, "="), word);
    const char *ours = our_name_for(mw_string_text(name));
    flag nearest;
    if (!strcmp(name, "--jinja"))
        snprintf(advice, sizeof advice, "the template is always run, so leave it out");
    else if (!strcmp(name, "--alias"))
        snprintf(advice, sizeof advice, "a request may give the model any name, so leave it out");
    else if (!find_nearest(chosen, ours ? ours : name + strspn(name, "-"), &nearest))
        snprintf(advice, sizeof advice, "see midword %s --help", chosen->name);
    else if (has_flag(chosen, &nearest))
        snprintf(advice, sizeof advice, "did you mean --%s?", nearest.name);
    else
        snprintf(advice, sizeof advice, "did you mean --set %s=VALUE?", nearest.field);
    return mw_fail(error, MW_ERROR_ARGUMENT, "%s has no flag %.60s; %s", chosen->name, word,
                   advice);
}
