#include "commands.h"

/* clang-format off */
const command COMMANDS[] = {
    {"complete", "complete asking loading", .run = run_question, .question = MW_COMPLETE,
     .most_arguments = 1, .arguments = "[PROMPT]",
     .summary = "Continue a prompt, wherever it is cut",
     .examples = "midword complete 'Monday, Tuesday, Wednes'\n"
                 "midword complete -f draft.txt --temperature 0.8 -n 3 --stop .\n"
                 "midword complete --chat 'Name a city' --json-schema-file city.json\n"
                 "midword complete --batch prompts.jsonl\n"},
    {"inline", "inline asking loading", .run = run_question, .question = MW_INLINE,
     .show = show_inline, .most_arguments = 1, .arguments = "[PROMPT]",
     .summary = "Give ghost text that is safe to accept at a cursor",
     .examples = "midword inline 'data = json.lo' --suffix '(f)'\n"
                 "midword inline -f before.py --suffix-file after.py --block\n"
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
    {"eval", "eval loading", .settings = "seed tolerance budget tail_bytes bos", .run = run_eval,
     .most_arguments = SIZE_MAX, .arguments = "FILE...",
     .summary = "Compare ways to handle a cut prompt, on your own files",
     .examples = "midword eval --cuts 500 src/*.py\n"
                 "midword eval --typing src/*.py\n"},
    {"sample", "sample loading",
     .settings = "temperature top_k top_p min_p typical_p epsilon_cutoff eta_cutoff "
                 "temperature_last float64 seed ban logit_bias sequence_bias suppress_tokens "
                 "repetition_penalty presence_penalty frequency_penalty penalty_window "
                 "no_repeat_ngram_size bos draft",
     .run = run_sample, .arguments = "",
     .summary = "Draw unconditional sequences of a fixed length",
     .examples = "midword sample -n 8 --length 128 --ids --seed 1\n"},
    {"serve", "serve loading", .settings = "conditioning tolerance budget bos truncate timeout_ms fim_placement draft ahead",
     .run = run_serve, .arguments = "",
     .summary = "Serve OpenAI's and llama-server's routes, and a playground",
     .examples = "midword serve --port 8012\n"
                 "midword serve --editor --set min_confidence=0.7\n"
                 "midword serve --engine vllm --url http://127.0.0.1:8000\n"},
    {"lsp", "lsp loading", .run = run_lsp, .question = MW_INLINE, .arguments = "",
     .summary = "Be an editor's language server, for ghost text and completion",
     .examples = "midword lsp -m HuggingFaceTB/SmolLM2-135M --min-confidence 0.7\n"},
    {"pull", "pull", .settings = "", .run = run_pull, .most_arguments = 1, .arguments = "[MODEL]",
     .summary = "Download and import a model, and print its file's path",
     .examples = "midword pull HuggingFaceTB/SmolLM2-135M --precision f32\n"
                 "midword pull --list\n"},
    {0}};
/* clang-format on */
