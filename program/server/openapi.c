/* /openapi.yaml, with the settings filled in from their table. */
#include "protocols.h"

#include <stdio.h>

static const unsigned char OUTLINE[] = {
#include "openapi.yaml.inc"
    0};

static void describe_number(FILE *out, const mw_setting *setting) {
    served_range range = range_when_served(setting);
    if (setting->words[0].word && isfinite(setting->high)) {
        fputs("enum: [", out);
        for (const mw_setting_word *word = setting->words; word->word; word++)
            fprintf(out, "\"%s\"%s", word->word, word[1].word ? ", " : "]");
        return;
    }
    fprintf(out, "type: %s, minimum: %.15g", setting->kind == MW_REAL ? "number" : "integer",
            range.low);
    if (isfinite(range.high))
        fprintf(out, ", maximum: %.15g", range.high);
}

static void describe(FILE *out, const mw_setting *setting) {
    double most = range_when_served(setting).high;
    fprintf(out, "        %s: {description: \"%s\", ", setting->name, setting->help);
    if (setting->kind == MW_SWITCH)
        fputs("type: boolean", out);
    else if (mw_is_number(setting))
        describe_number(out, setting);
    else if (setting->kind == MW_SEED)
        fputs("type: [integer, string]", out);
    else if (setting->kind == MW_STRINGS)
        fprintf(out, "type: [string, array], items: {type: string}, maxItems: %.0f", most);
    else if (setting->kind == MW_TEXT)
        fputs(strcmp(setting->name, "json_schema") != 0 ? "type: string"
                                                        : "type: [object, boolean, string]",
              out);
    else if (setting->kind == MW_TOKEN_BIASES || setting->kind == MW_TEXT_BIASES)
        fprintf(out, "type: [object, array], maxItems: %.0f", most);
    else
        fprintf(out, "type: array, maxItems: %.0f", most);
    fputs("}\n", out);
}

char *openapi_text(server *s) {
    (void)s;
    const char *outline = (const char *)OUTLINE, *mark = strstr(outline, "        # SETTINGS");
    char *text = NULL;
    size_t size;
    FILE *out = mark ? open_memstream(&text, &size) : NULL;
    if (!out)
        return NULL;
    fwrite(outline, 1, (size_t)(mark - outline), out);
    const mw_setting *setting;
    /* Each protocol gives these two a meaning of its own. */
    for (size_t i = 0; (setting = mw_setting_at(i)); i++)
        if (setting->kind != MW_FUNCTION &&
            !mw_is_listed("logprobs prompt_logprobs", setting->name))
            describe(out, setting);
    fputs(strchr(mark, '\n') + 1, out);
    fclose(out);
    return text;
}
