#include "commands.h"

#include "eval.h"
#include "runners.h"
#include "views.h"

/* clang-format off */
static const mw_setting_set EVAL_SETTINGS = {
    .seed = 1, .tolerance = 1, .budget = 1, .tail_bytes = 1, .bos = 1, .repeats = 1, .window = 1,
    .min_confidence = 1};
static const mw_setting_set SAMPLE_SETTINGS = {
    .temperature = 1, .top_k = 1, .top_p = 1, .min_p = 1, .typical_p = 1, .epsilon_cutoff = 1,
    .eta_cutoff = 1, .temperature_last = 1, .float64 = 1, .seed = 1, .ban = 1, .logit_bias = 1,
    .sequence_bias = 1, .suppress_tokens = 1, .repetition_penalty = 1, .presence_penalty = 1,
    .frequency_penalty = 1, .penalty_window = 1, .no_repeat_ngram_size = 1, .bos = 1, .draft = 1};
static const mw_setting_set SERVE_SETTINGS = {
    .conditioning = 1, .tolerance = 1, .budget = 1, .bos = 1, .truncate = 1, .timeout_ms = 1,
    .fim_placement = 1, .draft = 1, .ahead = 1, .repeats = 1};
static const mw_setting_set PULL_SETTINGS = {0};

const command COMMANDS[] = {
    {"complete", "complete asking loading", .run = run_question, .question = MW_COMPLETE,
     .most_arguments = 1, .arguments = "[PROMPT]",
     .summary = "Continue a prompt, wherever it is cut",
     .examples = "midword complete 'Monday, Tuesday, Wednes'\n"
                 "midword complete -f draft.txt --temperature 0.8 -n 3 --stop .\n"
                 "midword complete --chat 'Name a city' --json-schema-file city.json\n"
                 "midword complete --chat -m HuggingFaceTB/SmolLM2-360M-Instruct\n"
                 "midword complete --batch prompts.jsonl\n"},
    {"inline", "inline asking loading", .run = run_question, .question = MW_INLINE,
     .show = show_inline, .most_arguments = 1, .arguments = "[PROMPT]",
     .summary = "Give ghost text that is safe to accept at a cursor",
     .examples = "midword inline 'data = json.lo' --suffix '(f)'\n"
                 "midword inline -f before.py --suffix-file after.py --block\n"
                 "midword inline --project . --filename app.py 'from billing import comp'\n"
                 "midword inline -k 3 'She poured a cup of '\n"},
    {"next", "next asking loading", .run = run_question, .question = MW_NEXT_BYTE,
     .show = show_next, .most_arguments = 1, .arguments = "[PROMPT]",
     .summary = "Show the distribution of the next byte, or token",
     .examples = "midword next 'She poured a cup of '\n"
                 "midword next --tokens -k 10 'She poured a cup of t'\n"},
    {"suggest", "suggest asking loading", .run = run_question, .question = MW_SUGGEST,
     .show = show_suggestions, .most_arguments = 1, .arguments = "[PROMPT]",
     .summary = "List the likeliest ways to finish the word",
     .examples = "midword suggest -k 3 'The quick brown f'\n"},
    {"choose", "choose asking loading", .run = run_question, .question = MW_CHOOSE,
     .show = show_choices, .most_arguments = SIZE_MAX, .arguments = "[PROMPT] CHOICE...",
     .summary = "Give the probability of each of a list of texts",
     .examples = "midword choose 'The capital of France is ' Paris 'the moon'\n"
                 "midword choose -k 1 -f before.py append extend insert\n"},
    {"score", "score asking loading", .run = run_question, .question = MW_SCORE,
     .show = show_score, .most_arguments = 2, .arguments = "[PROMPT [TEXT]]",
     .summary = "Give the log-probability of a text, and its bits per byte",
     .examples = "midword score 'Monday, Tuesday, Wednes' 'day, Thu'\n"
                 "midword score --by word 'The old man the boats.'\n"
                 "midword score -f essay.txt\n"},
    {"explain", "explain asking loading", .run = run_question, .question = MW_EXPLAIN,
     .show = show_search, .most_arguments = 1, .arguments = "[PROMPT]",
     .summary = "Draw the search over the prompt's end",
     .examples = "midword explain 'I ate an app'\n"
                 "midword explain 'The capital of France is ' --choices Paris --choices 'the moon'\n"
                 "midword explain --dot 'I ate an app' | dot -Tsvg > tree.svg\n"},
    {"eval", "eval loading", .settings = &EVAL_SETTINGS, .run = run_eval,
     .most_arguments = SIZE_MAX, .arguments = "FILE...",
     .summary = "Compare ways to handle a cut prompt, on your own files",
     .examples = "midword eval --cuts 500 src/*.py\n"
                 "midword eval --typing src/*.py\n"
                 "midword eval --typing --commits .\n"
                 "midword eval --typing --commits . --keep-time -m MODEL\n"
                 "midword eval --edits .\n"},
    {"sample", "sample loading",
     .settings = &SAMPLE_SETTINGS,
     .run = run_sample, .arguments = "",
     .summary = "Draw unconditional sequences of a fixed length",
     .examples = "midword sample -n 8 --length 128 --ids --seed 1\n"},
    {"serve", "serve loading", .settings = &SERVE_SETTINGS,
     .run = run_serve, .arguments = "",
     .summary = "Serve OpenAI's and llama-server's routes, and a playground",
     .examples = "midword serve --port 8012\n"
                 "midword serve --editor --set min_confidence=0.7\n"
                 "midword serve --engine vllm --url http://127.0.0.1:8000\n"},
    {"lsp", "lsp loading", .run = run_lsp, .question = MW_INLINE, .arguments = "",
     .summary = "Be an editor's language server, for ghost text and completion",
     .examples = "midword lsp -m HuggingFaceTB/SmolLM2-135M --min-confidence 0.7\n"},
    {"pull", "pull", .settings = &PULL_SETTINGS, .run = run_pull, .most_arguments = 1, .arguments = "[MODEL]",
     .summary = "Download and import a model, and print its file's path",
     .examples = "midword pull HuggingFaceTB/SmolLM2-135M --precision f32\n"
                 "midword pull --list\n"},
    {"remove", "remove", .settings = &PULL_SETTINGS, .run = run_remove, .most_arguments = 1, .arguments = "MODEL",
     .summary = "Delete a model that was downloaded or imported",
     .examples = "midword remove HuggingFaceTB/SmolLM2-135M\n"
                 "midword remove HuggingFaceTB/SmolLM2-135M:f32\n"},
    {0}};
/* clang-format on */
