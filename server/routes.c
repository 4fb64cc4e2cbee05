#include "http.h"

static const unsigned char PAGE[] = {
#include "index.html.inc"
};
static const unsigned char SCRIPT[] = {
#include "playground.js.inc"
};
static const unsigned char STYLE[] = {
#include "playground.css.inc"
};
static const unsigned char OPENAPI[] = {
#include "openapi.yaml.inc"
};

static const route ROUTES[] = {
    {"/v1/completions", .protocol = &OPENAI_COMPLETIONS},
    {"/v1/chat/completions", .protocol = &OPENAI_CHAT},
    {"/v1/models", .protocol = &OPENAI_MODELS},
    {"/completion", .protocol = &LLAMA_COMPLETION},
    {"/completions", .protocol = &LLAMA_COMPLETION},
    {"/infill", .protocol = &LLAMA_INFILL},
    {"/tokenize", .protocol = &TOKENIZE},
    {"/detokenize", .protocol = &DETOKENIZE},
    {"/tokenizer_info", .protocol = &TOKENIZER_INFO},
    {"/props", .protocol = &PROPS},
    {"/health", .protocol = &HEALTH, .keyless = true},
    {"/metrics", .type = "text/plain; version=0.0.4"},
    {"/v1/next", .protocol = &OUR_NEXT},
    {"/v1/suggest", .protocol = &OUR_SUGGEST},
    {"/v1/score", .protocol = &OUR_SCORE},
    {"/v1/explain", .protocol = &OUR_EXPLAIN},
    {"/", NULL, true, "text/html; charset=utf-8", PAGE, sizeof PAGE},
    {"/playground.js", NULL, true, "text/javascript; charset=utf-8", SCRIPT, sizeof SCRIPT},
    {"/playground.css", NULL, true, "text/css; charset=utf-8", STYLE, sizeof STYLE},
    {"/openapi.yaml", NULL, true, "application/yaml", OPENAPI, sizeof OPENAPI}};

const route *find_route(const char *path) {
    for (size_t i = 0; i < MW_COUNT(ROUTES); i++)
        if (!strcmp(ROUTES[i].path, path))
            return &ROUTES[i];
    return NULL;
}
