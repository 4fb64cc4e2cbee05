#include "routes.h"

static const unsigned char PAGE[] = {
#include "index.html.inc"
};
static const unsigned char SCRIPT[] = {
#include "playground.js.inc"
};
static const unsigned char STYLE[] = {
#include "playground.css.inc"
};

#define FILE_OF(kind, bytes)                                                                       \
    .keyless = true, .type = (kind), .file = (bytes), .file_size = sizeof(bytes)

static const route ROUTES[] = {
    {"/v1/completions", .protocol = &OPENAI_COMPLETIONS},
    {"/v1/chat/completions", .protocol = &OPENAI_CHAT},
    {"/chat/completions", .protocol = &OPENAI_CHAT},
    {"/v1/models", .protocol = &OPENAI_MODELS},
    {"/models", .protocol = &OPENAI_MODELS},
    {"/v1/models/{id}", .protocol = &OPENAI_MODEL},
    {"/completion", .protocol = &LLAMA_COMPLETION},
    {"/completions", .protocol = &LLAMA_COMPLETION},
    {"/infill", .protocol = &LLAMA_INFILL},
    {"/apply-template", .protocol = &APPLY_TEMPLATE},
    {"/tokenize", .protocol = &TOKENIZE},
    {"/detokenize", .protocol = &DETOKENIZE},
    {"/tokenizer_info", .protocol = &TOKENIZER_INFO},
    {"/props", .protocol = &PROPS},
    {"/health", .protocol = &HEALTH, .keyless = true},
    {"/v1/health", .protocol = &HEALTH, .keyless = true},
    {"/metrics", .type = "text/plain; version=0.0.4", .page = metrics_text},
    {"/v1/inline", .protocol = &OUR_QUESTION, .question = MW_INLINE},
    {"/v1/next", .protocol = &OUR_QUESTION, .question = MW_NEXT_BYTE},
    {"/v1/suggest", .protocol = &OUR_QUESTION, .question = MW_SUGGEST},
    {"/v1/choose", .protocol = &OUR_QUESTION, .question = MW_CHOOSE},
    {"/v1/score", .protocol = &OUR_QUESTION, .question = MW_SCORE},
    {"/v1/explain", .protocol = &OUR_QUESTION, .question = MW_EXPLAIN},
    {"/", FILE_OF("text/html; charset=utf-8", PAGE)},
    {"/playground.js", FILE_OF("text/javascript; charset=utf-8", SCRIPT)},
    {"/playground.css", FILE_OF("text/css; charset=utf-8", STYLE)},
    {"/openapi.yaml", .keyless = true, .type = "application/yaml", .page = openapi_text}};

static bool matches(const char *pattern, const char *path) {
    size_t fixed = strcspn(pattern, "{");
    if (pattern[fixed])
        return !strncmp(pattern, path, fixed) && path[fixed];
    return !strcmp(pattern, path);
}

const route *find_route(const char *path) {
    for (size_t i = 0; i < MW_COUNT(ROUTES); i++)
        if (matches(ROUTES[i].path, path))
            return &ROUTES[i];
    return NULL;
}

const char *advice_for_path(const char *path) {
    static const char *const others[][2] = {
        {"/responses", "the Responses API is not served; use /v1/chat/completions"},
        {"/messages", "the Messages API is not served; use /v1/chat/completions"},
        {"/embedding", "embeddings are not served; to rank texts, use /v1/choose or /v1/score"}};
    if (!strncmp(path, "/v1/", strlen("/v1/")))
        path += strlen("/v1");
    for (size_t i = 0; i < MW_COUNT(others); i++)
        if (!strncmp(path, others[i][0], strlen(others[i][0])))
            return others[i][1];
    return "there is no such route; /openapi.yaml lists them";
}
