/* midword: exact completion from a language model, wherever the prompt is cut.
 *
 *     mw_model *model; mw_job *job; mw_error error;
 *     mw_request request = mw_request_for(MW_COMPLETE, "Monday, Tuesday, Wednes");
 *     if (mw_model_open("HuggingFaceTB/SmolLM2-360M", NULL, &model, &error) ||
 *         mw_run(mw_model_session(model), &request, &job, &error)) puts(error.message);
 *     else puts(mw_job_result(job)->text);
 *
 * This header adds models to <midword/core.h>, whose rules on errors, growth and threads hold here
 * too. Any thread may call the functions that take a const model. */
#ifndef MIDWORD_MIDWORD_H
#define MIDWORD_MIDWORD_H

#include "core.h"

#ifdef __cplusplus
extern "C" {
#endif

#define MW_DEFAULT_MODEL "HuggingFaceTB/SmolLM2-360M"
#define MW_NO_GPU (-1)

/* Zero gives each field its default. */
typedef struct mw_model_options {
    size_t size;
    const char *precision; /* of an import: "q8_0" (default), "q4_k_m", "q4_0", "f16" or "f32" */
    size_t context;        /* the model's own, but at most 8,192 */
    size_t threads;
    size_t parallel;     /* jobs that share a pass: 32, and at most 64 */
    size_t cache_bytes;  /* for rows: 256 MiB */
    size_t cache_tokens; /* for the engine's state: the context, plus 2,048 */
    size_t pass_tokens;  /* if set, long prompts are read this many tokens a pass */
    /* Reports downloads and imports; returning false cancels them. */
    bool (*progress)(void *user, const char *what, uint64_t done, uint64_t total);
    void *user;
    /* llama.cpp has one log for the whole process. It is silenced unless this is set. */
    bool keep_llama_log;

    /* With a URL, a vLLM server is the engine, and the name is that of a model it serves. */
    const char *url;
    const char *api_key;
    const char *vocab;      /* a GGUF file, in place of the served model's tokenizer files */
    double timeout_seconds; /* that the server may stay silent: 60 */

    const char *chat_template; /* Jinja source, in place of the model's own; copied */
    int64_t gpu_layers;        /* all, if there is a GPU; MW_NO_GPU for none */
    const char *draft_model;   /* a smaller model that guesses tokens; its tokenizer may differ */
    const char *kernels;       /* "auto", ours wherever they apply; or "ggml": docs/kernels.md */
} mw_model_options;

typedef struct mw_model mw_model;

/* `name` is a GGUF file, a Hugging Face folder, "owner/repo[:quant]", or NULL for the default.
 * `options` may be NULL. */
MW_API mw_status mw_model_open(const char *name, const mw_model_options *options, mw_model **model,
                               mw_error *error);
MW_API void mw_model_free(mw_model *model);
/* Downloads and imports without loading. Free the GGUF file's path with mw_free. */
MW_API mw_status mw_model_pull(const char *name, const mw_model_options *options, char **path,
                               mw_error *error);

/* Both belong to the model. */
MW_API mw_session *mw_model_session(mw_model *model);
MW_API const mw_vocab *mw_model_vocab(const mw_model *model);
MW_API const char *mw_model_name(const mw_model *model);
MW_API const char *mw_model_path(const mw_model *model);
/* Which of our kernels run it, such as "avx2: products, attention"; "ggml" for none of them, and
 * "remote" with a URL. */
MW_API const char *mw_model_kernels(const mw_model *model);
MW_API mw_token mw_model_eos(const mw_model *model);
/* NULL if the model has none. */
MW_API const char *mw_model_chat_template(const mw_model *model);

/* Adds a folder's files under their paths within it, less those that git ignores or that match a
 * line of `exclude`, which may be NULL. Calling it again catches up with what has changed. A
 * project has one folder. After MW_ERROR_LIMIT, it has the files that fitted. */
MW_API mw_status mw_project_read_folder(mw_project *project, const char *folder,
                                        const char *exclude, mw_error *error);

typedef struct mw_message {
    const char *role, *content;
} mw_message;

/* The ids of a conversation in the model's template, up to where the assistant speaks. Messages
 * stay text, even where they look like control tokens. Pass the ids in a request, with any prefill
 * as its text. Free them with mw_free. */
MW_API mw_status mw_model_chat(const mw_model *model, const mw_message *messages, size_t count,
                               mw_token **ids, size_t *id_count, mw_error *error);
/* The same, with a JSON object of variables for the template, such as {"enable_thinking": false}.
 */
MW_API mw_status mw_model_chat_with(const mw_model *model, const mw_message *messages, size_t count,
                                    const char *variables, mw_token **ids, size_t *id_count,
                                    mw_error *error);
/* The same from one JSON object, which holds `messages` as OpenAI has them, tool calls and their
 * results among them, and any other variables, such as `tools`. */
MW_API mw_status mw_model_chat_json(const mw_model *model, const char *chat, mw_token **ids,
                                    size_t *id_count, mw_error *error);

typedef struct mw_tool_call {
    const char *name, *arguments; /* the latter is a JSON object */
} mw_tool_call;

/* A zero follows each text. */
typedef struct mw_chat_reply {
    mw_text content, thought;
    const mw_tool_call *calls;
    size_t call_count;
    mw_finish finish;
} mw_chat_reply;

/* Writes the assistant's reply to such a chat, which may also have `tool_choice`,
 * `parallel_tool_calls` and `reasoning_format`. A rule in the settings holds the content, and each
 * tool's schema its arguments. `settings` may be NULL. It steps the model's session until the reply
 * has ended. Free the reply with mw_free. */
MW_API mw_status mw_model_chat_reply(mw_model *model, const char *chat, const mw_settings *settings,
                                     mw_chat_reply **reply, mw_error *error);

typedef struct mw_fim {
    size_t size;
    mw_text prefix, suffix;
    /* Text at the prefix's end, as llama-server places the line being typed. Leave it empty and
     * give that line as the request's text instead: it is then conditioned on exactly, and a key
     * does not make the model read the suffix again. */
    mw_text typed;
    const mw_snippet *snippets; /* from other files */
    size_t snippet_count;
} mw_fim;

MW_API bool mw_model_has_fim(const mw_model *model);
/* The ids of a fill-in-the-middle prompt, through the middle marker. Parts that are too long for
 * the context lose their far ends; the prefix at a line that seldom changes. Free the ids with
 * mw_free. */
MW_API mw_status mw_model_fim(const mw_model *model, const mw_fim *fim, mw_token **ids,
                              size_t *id_count, mw_error *error);

#ifdef __cplusplus
}
#endif
#endif
