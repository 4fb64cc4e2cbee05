/* The midword core: exact sampling given a prompt's bytes, for any tokenizer and engine.
 * It needs only the C library. <midword/midword.h> adds llama.cpp and model loading.
 *
 * Errors.  A call that can fail returns a status, and fills `error` if that is not NULL.
 * Growth.  A struct that starts with `size` may gain fields: set `size` to its sizeof and zero
 *          the rest. mw_result, mw_query and mw_chunk may gain fields at their end, so use them
 *          only through the pointers that you are given. Every other struct comes in arrays or
 *          inside another, and never changes. Enums and notes may gain values.
 * Threads. A session with its jobs, or a sampler, belongs to one thread at a time. Any thread may
 *          call mw_job_cancel until the job is freed. Any number of threads may read the same
 *          settings or vocabulary. A finished job may be handed to another thread, to be read and
 *          freed there. Separate sessions share nothing. */
#ifndef MIDWORD_CORE_H
#define MIDWORD_CORE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

#ifdef __cplusplus
extern "C" {
#endif

#if defined(__GNUC__)
#define MW_API __attribute__((visibility("default")))
#else
#define MW_API
#endif

#define MW_VERSION "0.4.0"

/* ---- Errors --------------------------------------------------------------------------------- */

typedef enum mw_status {
    MW_OK = 0,
    MW_ERROR_ARGUMENT = 1, /* a wrong call or setting */
    MW_ERROR_MEMORY = 2,
    MW_ERROR_CONTEXT = 3,  /* the prompt does not fit the context */
    MW_ERROR_LIMIT = 4,    /* past one of the limits in docs/limits.md */
    MW_ERROR_DEAD_END = 5, /* no token is left to choose */
    MW_ERROR_ENGINE = 6,
    MW_ERROR_CALLBACK = 7, /* the caller's tokenizer or hook failed */
    MW_ERROR_CANCELLED = 8,
    MW_ERROR_DEADLINE = 9,
    MW_ERROR_IO = 10,
    MW_ERROR_FORMAT = 11, /* a damaged file, or one of the wrong kind */
    MW_ERROR_NETWORK = 12,
    MW_ERROR_UNSUPPORTED = 13,
    MW_RUNNING = 100 /* not an error: the job has not finished */
} mw_status;

typedef struct mw_error {
    mw_status status;
    char message[508]; /* one line that names the cause */
} mw_error;

MW_API const char *mw_version(void);
/* The sampler's kernels: "avx2", "neon" or "portable". */
MW_API const char *mw_kernels_name(void);

/* ---- Vocabulary ----------------------------------------------------------------------------- */

typedef int32_t mw_token;
#define MW_NO_TOKEN (-1)

typedef enum mw_token_kind {
    MW_TOKEN_TEXT = 0,
    MW_TOKEN_CONTROL = 1, /* spells nothing; `bytes` is only its name */
    MW_TOKEN_END = 2      /* a control token that ends a completion */
} mw_token_kind;

typedef struct mw_piece {
    const char *bytes;
    uint32_t length;
    mw_token_kind kind;
} mw_piece;

typedef struct mw_tokenizer {
    size_t size;
    const mw_piece *pieces; /* one for each logit of a row; copied */
    size_t piece_count;
    mw_token bos; /* what documents start from: BOS, the separator, or MW_NO_TOKEN */
    bool add_bos; /* whether the model expects `bos` before all text */
    /* Tokenizes valid UTF-8, adding neither BOS nor EOS. Writes at most `capacity` ids, sets
     * `count` to the number that the text needs, and returns false on failure. */
    bool (*tokenize)(void *user, const char *text, size_t length, bool parse_special, mw_token *ids,
                     size_t capacity, size_t *count);
    void *user;
} mw_tokenizer;

typedef struct mw_vocab mw_vocab;

MW_API mw_status mw_vocab_new(const mw_tokenizer *tokenizer, mw_vocab **vocab, mw_error *error);
MW_API void mw_vocab_free(mw_vocab *vocab);
MW_API size_t mw_vocab_size(const mw_vocab *vocab);
MW_API mw_token mw_vocab_bos(const mw_vocab *vocab);
MW_API bool mw_vocab_adds_bos(const mw_vocab *vocab);
/* Lives as long as the vocabulary. An id outside it gives an empty control token. */
MW_API mw_piece mw_vocab_piece(const mw_vocab *vocab, mw_token id);
/* The token whose bytes, or else whose name, is exactly `text`; or MW_NO_TOKEN. */
MW_API mw_token mw_vocab_find(const mw_vocab *vocab, const char *text, size_t length);

enum {
    MW_PARSE_SPECIAL = 1, /* read the names of control tokens as those tokens */
    MW_CONTINUING = 2     /* the text follows other text, so no space is put before it */
};
/* Adds no BOS. Free `*ids` with mw_free. */
MW_API mw_status mw_tokenize(const mw_vocab *vocab, const char *text, size_t length, unsigned flags,
                             mw_token **ids, size_t *count, mw_error *error);
MW_API void mw_free(void *memory);

/* ---- Settings ------------------------------------------------------------------------------- */

typedef struct mw_settings mw_settings;

/* The defaults: greedy, 64 tokens, exact conditioning. NULL if memory is short. */
MW_API mw_settings *mw_settings_new(void);
MW_API void mw_settings_free(mw_settings *settings);
/* Sets a number or a switch by its name in docs/settings.md, such as "top_p". */
MW_API mw_status mw_settings_set(mw_settings *settings, const char *name, double value,
                                 mw_error *error);
/* NAN for an unknown name. */
MW_API double mw_settings_get(const mw_settings *settings, const char *name);
/* Lists the names; NULL past the last. */
MW_API const char *mw_settings_name(size_t index);
/* Sets a number by a word that stands for it, such as "bos" to "auto". */
MW_API mw_status mw_settings_set_word(mw_settings *settings, const char *name, const char *word,
                                      mw_error *error);
/* Whether someone who gives this setting and no temperature means to sample. The command and
 * Python then set the temperature to 1. */
MW_API bool mw_settings_implies_sampling(const char *name);
/* Without a seed, each job makes one and reports it. */
MW_API void mw_settings_set_seed(mw_settings *settings, uint64_t seed);
/* A fresh seed below 2^53, for samples that should share one. */
MW_API uint64_t mw_random_seed(void);
MW_API mw_status mw_settings_add_stop(mw_settings *settings, const char *text, size_t length,
                                      mw_error *error);
MW_API mw_status mw_settings_add_ban(mw_settings *settings, const char *text, size_t length,
                                     mw_error *error);
/* Adds `bias` to the last id's logit whenever the history ends with the ids before it. One id is
 * a plain logit bias, and -INFINITY suppresses. */
MW_API mw_status mw_settings_add_bias(mw_settings *settings, const mw_token *ids, size_t count,
                                      double bias, mw_error *error);
MW_API mw_status mw_settings_add_end_token(mw_settings *settings, mw_token id, mw_error *error);
/* The first takes the place of the default ones. */
MW_API mw_status mw_settings_add_dry_breaker(mw_settings *settings, const char *text, size_t length,
                                             mw_error *error);

/* Edits a row in place, after bias and penalties and before temperature. Returns false to fail
 * the job. Inside the prompt's end the search assumes that it raises no logit. */
typedef bool (*mw_hook)(void *user, const mw_token *history, size_t length, float *logits,
                        size_t count);
MW_API void mw_settings_set_hook(mw_settings *settings, mw_hook hook, void *user);

/* Fills one step's noise; the token is then the argmax of log-probability plus noise. Returns
 * false to fail the job. It applies to tokens that start at or after the cursor. */
typedef bool (*mw_noise)(void *user, uint64_t sample, size_t step, double *noise, size_t count);
MW_API void mw_settings_set_noise(mw_settings *settings, mw_noise noise, void *user);

/* ---- Rules on the text: docs/rules.md ------------------------------------------------------- */

/* Adds to the texts that MW_CHOOSE weighs, and of which a completion is one. */
MW_API mw_status mw_settings_add_choice(mw_settings *settings, const char *text, size_t length,
                                        mw_error *error);
/* Multiplies the odds of the whole phrase by exp(bias); -INFINITY bans it. */
MW_API mw_status mw_settings_add_phrase_bias(mw_settings *settings, const char *text, size_t length,
                                             double bias, mw_error *error);
/* `name` is "regex", "json_schema" or "grammar", whose text is checked when a job starts; or
 * "cache_salt". */
MW_API mw_status mw_settings_set_rule(mw_settings *settings, const char *name, const char *text,
                                      size_t length, mw_error *error);

/* Says which new texts are allowed. A state stands after the bytes that it has taken. */
typedef struct mw_recognizer {
    size_t size;
    void *user;
    void *(*start)(void *user); /* a state at the cursor, from any thread; NULL fails the job */
    /* Takes the byte if some allowed text goes on with it, and otherwise stays as it is. */
    bool (*step)(void *state, unsigned char byte);
    void (*back)(void *state, size_t count);
    bool (*may_end)(void *state);
    void (*release)(void *state);

    /* These may be NULL; the first two only save steps. */
    /* Sets bit id % 32 of bits[id / 32] for each token whose bytes it would take, and clears the
     * others. Returns false to leave that to steps. */
    bool (*mask)(void *state, uint32_t *bits);
    /* Writes bytes that every allowed text goes on with, and returns how many. */
    size_t (*forced)(void *state, char *bytes, size_t room);
    void (*close)(void *user); /* for one that a compiler made, once no job needs it */
    /* For one whose slow work is on another thread, and so holds up no other job. It comes before
     * the first step and before each mask. It gives MW_RUNNING, after some milliseconds at most,
     * until the state is ready; a job that ends meanwhile may still use it, and then releases it.
     */
    mw_status (*wait)(void *state, mw_error *error);
} mw_recognizer;

/* Copies the struct, whose `user` must outlive the jobs. */
MW_API mw_status mw_settings_set_recognizer(mw_settings *settings, const mw_recognizer *recognizer,
                                            mw_error *error);

/* ---- One row to one token ------------------------------------------------------------------- */

typedef enum mw_dtype {
    MW_F32 = 0,
    MW_F64 = 1,
    MW_F16 = 2,
    MW_BF16 = 3
} mw_dtype;

/* A logit for each token. NaN counts as -inf; tokens at +inf share all the probability. */
typedef struct mw_row {
    const void *data;
    mw_dtype type;
    ptrdiff_t stride; /* elements from one logit to the next; 0 means 1 */
} mw_row;

typedef struct mw_draw {
    size_t size;
    mw_row row;
    uint64_t counter;        /* with the seed, fixes the randomness: change it for each draw */
    const mw_token *history; /* for penalties and sequence bias */
    size_t history_length;
    size_t generated; /* how many of the history's last tokens are not prompt */
    mw_row noise;     /* if it has data: take the argmax of log-probability plus this */
} mw_draw;

typedef struct mw_sampler mw_sampler;

/* Allocates all that drawing will need. */
MW_API mw_status mw_sampler_new(size_t vocab_size, mw_sampler **sampler, mw_error *error);
MW_API void mw_sampler_free(mw_sampler *sampler);
MW_API mw_status mw_sampler_draw(mw_sampler *sampler, const mw_settings *settings,
                                 const mw_draw *draw, mw_token *token, mw_error *error);
/* Writes the log-probability with which each token would be drawn; -INFINITY if cut off. */
MW_API mw_status mw_sampler_filter(mw_sampler *sampler, const mw_settings *settings,
                                   const mw_draw *draw, double *logprobs, mw_error *error);

/* ---- Engines -------------------------------------------------------------------------------- */

/* How much of a row is needed. Every kind but the first and the last needs the tokens in `ids`,
 * and something about the tokens in `range`. Only a narrow engine has to look at this. */
typedef enum mw_ask {
    MW_ASK_ROW = 0,   /* every token */
    MW_ASK_EACH = 1,  /* each token of the range */
    MW_ASK_TOP = 2,   /* the `top` likeliest of the range */
    MW_ASK_DRAW = 3,  /* the range's mass, put on one token drawn from it with `seed` */
    MW_ASK_SPLIT = 4, /* the range's mass by the byte after `prefix`, put on any token with it */
    MW_ASK_TOKEN = 5  /* no row: the next token under `settings`, by mw_pass_answer_token */
} mw_ask;

typedef struct mw_query {
    const mw_token *path; /* the row wanted is the one after these tokens */
    size_t length;
    uint64_t key; /* the same in every pass that repeats this query */
    mw_ask ask;
    const mw_token *ids;
    size_t id_count;
    const char *prefix; /* the range is the tokens that start with this, less `ids` */
    size_t prefix_length;
    const mw_token *range;
    size_t range_count;
    size_t top;
    uint64_t seed;
    uint64_t stream; /* the number of the first job that asks */
    /* For MW_ASK_TOKEN: the tokens that the job has taken and may still take, and its settings. */
    size_t generated, remaining;
    const mw_settings *settings;
} mw_query;

/* A token that was chosen, or could have been. */
typedef struct mw_choice {
    mw_token token;
    uint32_t typed; /* how many of its first bytes the prompt already has */
    double logprob; /* under the raw model */
} mw_choice;

/* One call to an engine: the rows that all live jobs need, oldest job first. */
typedef struct mw_pass mw_pass;

MW_API size_t mw_pass_count(const mw_pass *pass);
MW_API const mw_query *mw_pass_query(const mw_pass *pass, size_t index);
/* Copies the row. A query that is left unanswered comes again in the next pass. */
MW_API void mw_pass_answer(mw_pass *pass, size_t index, mw_row row);
/* `choices` holds the token, and then its likeliest alternatives. */
MW_API void mw_pass_answer_token(mw_pass *pass, size_t index, const mw_choice *choices,
                                 size_t count);
/* Fails only the jobs that need this query. */
MW_API void mw_pass_fail(mw_pass *pass, size_t index, const mw_error *error);
/* Reports tokens that the model computed for a query. */
MW_API void mw_pass_add_tokens(mw_pass *pass, size_t index, size_t tokens);
/* Whether a job in the pass was cancelled or is late; long work should then return early. */
MW_API bool mw_pass_interrupted(const mw_pass *pass);

typedef enum mw_question {
    MW_COMPLETE = 0,
    MW_NEXT_BYTE = 1,
    MW_NEXT_TOKEN = 2, /* q(token | trunk, path) */
    MW_SUGGEST = 3,
    MW_SCORE = 4,
    MW_EXPLAIN = 5,
    MW_INLINE = 6, /* ghost text for an editor */
    MW_CHOOSE = 7
} mw_question;

typedef struct mw_engine {
    size_t size;
    /* Answers the pass; a failure fails all its jobs. NULL if you drive passes yourself. */
    mw_status (*evaluate)(void *user, mw_pass *pass, mw_error *error);
    void (*clear)(void *user); /* forgets the engine's own cache; may be NULL */
    void *user;
    size_t context;     /* the longest path; 0 for 2^20 */
    size_t max_rows;    /* in one pass; 0 for 64 */
    size_t max_jobs;    /* that run together while the rest wait; 0 for 32 */
    double pass_cost;   /* in rows; 0 for 2. Under 1 nothing is guessed, and from 8 more is. */
    size_t cache_bytes; /* for the rows that the session keeps; 0 for 256 MiB */
    /* The engine answers only what a query asks, in log-probabilities, with -inf elsewhere. */
    bool narrow;
    /* Refuses a job that the engine could not honour, before it starts; may be NULL. */
    mw_status (*accepts)(void *user, mw_question question, const mw_settings *settings,
                         mw_error *error);
    /* Tokens of state that the engine can keep; 0 for any number. No more jobs run than fit. */
    size_t cache_tokens;
} mw_engine;

/* ---- Projects: docs/project.md -------------------------------------------------------------- */

/* An index of files, whose repeats and names MW_INLINE and MW_SUGGEST mix into the model's rows. It
 * belongs to the thread of the session that uses it. */
typedef struct mw_project mw_project;

/* The vocabulary must outlive it. */
MW_API mw_status mw_project_new(const mw_vocab *vocab, mw_project **project, mw_error *error);
/* Jobs and idle work that use it keep it for as long as they need it. */
MW_API void mw_project_free(mw_project *project);
/* Adds or replaces a file, less its secret values. One that is secret as a whole, or is binary or
 * generated, is refused with MW_ERROR_UNSUPPORTED, and one past a limit with MW_ERROR_LIMIT. Its
 * earlier text is then gone. */
MW_API mw_status mw_project_set_file(mw_project *project, const char *name, const char *text,
                                     size_t length, mw_error *error);
MW_API void mw_project_remove_file(mw_project *project, const char *name);

/* ---- Sessions and jobs ---------------------------------------------------------------------- */

typedef enum mw_finish {
    MW_FINISH_NONE = 0,
    MW_FINISH_END = 1,        /* an end token, which is the last step */
    MW_FINISH_STOP = 2,       /* a stop string */
    MW_FINISH_LENGTH = 3,     /* max_tokens, or a full context */
    MW_FINISH_CONFIDENCE = 4, /* min_confidence */
    MW_FINISH_DEADLINE = 5,
    MW_FINISH_CALLER = 6, /* on_text returned false */
    /* MW_INLINE only. */
    MW_FINISH_LINE = 7,
    MW_FINISH_SUFFIX = 8, /* it ran into the text after the cursor */
    MW_FINISH_INDENT = 9,
    MW_FINISH_REPEAT = 10,
    MW_FINISH_RULE = 11,      /* the text is one that its rule allows, and has ended */
    MW_FINISH_FIRST_LINE = 12 /* MW_INLINE did not wait for later lines, which may yet follow */
} mw_finish;

/* One token of a completion, and its share of the text. */
typedef struct mw_step {
    mw_choice choice; /* the logprob is NAN unless the `logprobs` setting is on */
    size_t offset, length;
    const mw_choice *top;
    size_t top_count;
} mw_step;

/* Text that will not be taken back, and the steps that it finishes. It never ends mid-character. */
typedef struct mw_chunk {
    const char *text;
    size_t length;
    const mw_step *steps;
    size_t step_count;
} mw_chunk;

typedef struct mw_text {
    const char *bytes;
    size_t length;
} mw_text;

typedef struct mw_snippet {
    mw_text filename, text;
} mw_snippet;

typedef struct mw_request {
    size_t size;
    mw_question question;
    const char *text; /* the prompt, cut at any byte */
    size_t text_length;
    const mw_token *ids; /* taken as given, before the text */
    size_t id_count;
    const mw_settings *settings; /* NULL for the defaults */
    uint64_t sample;             /* samples are independent; MW_INLINE's are its alternatives */
    /* Streams a completion; return false to end it. It must not call into the session. */
    bool (*on_text)(void *user, const mw_chunk *chunk);
    void *user;
    const char *continuation; /* MW_SCORE: the text to score */
    size_t continuation_length;
    const mw_token *path; /* MW_NEXT_TOKEN: the steps taken from the trunk so far */
    size_t path_length;
    const char *suffix; /* MW_INLINE: the text after the cursor */
    size_t suffix_length;
    const mw_snippet *snippets; /* MW_INLINE: from other files, the most useful last */
    size_t snippet_count;
    /* MW_INLINE and MW_SUGGEST. The file's name is never opened. It gives the language, unless an
     * editor's name for that is given, and leaves the project's copy of the file out. */
    mw_project *project;
    mw_text filename, language;
    const mw_text *names; /* that are valid at the cursor; they are raised, and none is forbidden */
    size_t name_count;
} mw_request;

typedef struct mw_cost {
    size_t passes, rows, tokens;
} mw_cost;

typedef struct mw_suggestion {
    const char *text;
    size_t length;
    double probability, upper; /* the true value lies between them */
} mw_suggestion;

/* A node or a cover of the search. Entry 0 is the trunk, and parents come first. */
typedef struct mw_branch {
    size_t parent;
    mw_token token;
    bool cover, opened;
    uint32_t typed;
    double logprob; /* of the path from the trunk */
    double share;   /* of q that was found at or under it */
} mw_branch;

enum {
    MW_NOTE_UNSPELLABLE = 1, /* the vocabulary lacks a byte of the prompt, which was left out */
    MW_NOTE_NORMALIZED = 2,  /* the tokenizer changed the prompt */
    MW_NOTE_TRUNCATED = 4,
    MW_NOTE_APPROXIMATE = 8, /* settings were applied to the covers found, not to all */
    MW_NOTE_WINDOWED = 16,   /* all the text was scored, its later part without the far start */
    MW_NOTE_RAW_MODEL = 32,  /* bias, penalties or rules were given, which this question omits */
    MW_NOTE_CUT = 64,        /* the text ended before its rule was met */
    MW_NOTE_GAVE_UP = 128,   /* exact_rules found no text within the budget, so it was masked */
    MW_NOTE_HANDED = 256,    /* a remote engine enforced the rule, after the prompt as it stands */
    MW_NOTE_UNKNOWN_FORMAT =
        512, /* a schema names a format that no standard has, so any string fits */
    MW_NOTE_SECRET_FILE = 1024,     /* nothing is suggested in a file of secrets */
    MW_NOTE_SNIPPET_DROPPED = 2048, /* it came from a file of secrets, or one that git ignores */
    MW_NOTE_NO_PROJECT = 4096, /* it and the names were left out: the engine gives no whole rows */
    MW_NOTE_ALL_IGNORED = 8192 /* the project is empty, since all of its folder is ignored */
};

typedef enum mw_ruling {
    MW_NO_RULE = 0,
    MW_RULE_EXACT = 1, /* the text is drawn from the model, given that it is allowed */
    MW_RULE_MASKED = 2
} mw_ruling;

/* Owned by its job. While the job runs, the pointers hold only until the session's next call. */
typedef struct mw_result {
    mw_error error; /* MW_RUNNING, MW_OK, or why the job failed */
    unsigned notes;
    const mw_token *prompt; /* as the tokenizer gives it; it starts with the trunk */
    size_t prompt_length, trunk_length;
    const char *tail;
    size_t tail_length;
    double unexplored; /* bounds the total variation from q, given the trunk and the raw model */
    mw_cost cost, first_byte;

    /* MW_COMPLETE and MW_INLINE. A job that failed or was cancelled keeps what it had streamed. */
    const char *text; /* new bytes only, followed by a zero */
    size_t text_length;
    const mw_step *steps;
    size_t step_count;
    const mw_step *prompt_steps; /* with `prompt_logprobs`: one for each token but the first */
    size_t prompt_step_count;
    mw_finish finish;
    size_t stop_index; /* which stop string matched */
    uint64_t seed;

    /* MW_NEXT_BYTE: 256 bytes, then tokens without bytes. MW_NEXT_TOKEN: one for each token. */
    const double *probabilities;
    size_t probability_count;

    /* MW_SUGGEST and MW_CHOOSE; MW_INLINE's alternatives; MW_SCORE's parts, with `by`. */
    const mw_suggestion *suggestions;
    size_t suggestion_count;
    bool proven;

    double logprob; /* MW_SCORE, in nats */

    const mw_branch *branches; /* MW_EXPLAIN */
    size_t branch_count;

    double confidence; /* MW_INLINE: the text is at least this likely; 0 if it is empty */

    mw_ruling ruling; /* MW_COMPLETE */
    /* One for each choice or part: its log-probability, before any scaling to a sum of 1. And for
     * MW_EXPLAIN with a list, the chance that masking would give it. */
    const double *logprobs, *masked;
} mw_result;

typedef struct mw_session mw_session;
typedef struct mw_job mw_job;

/* The vocabulary must outlive the session, and the session its jobs. */
MW_API mw_status mw_session_new(const mw_vocab *vocab, const mw_engine *engine,
                                mw_session **session, mw_error *error);
MW_API void mw_session_free(mw_session *session);
MW_API const mw_vocab *mw_session_vocab(const mw_session *session);
MW_API size_t mw_session_context(const mw_session *session);
/* Makes a recognizer from GBNF, on whichever thread starts a job. `recognizer` comes zeroed. Under
 * a `cache_salt` the first line is a comment that stands for it, so that caches keep salts apart.
 */
typedef mw_status (*mw_compiler)(void *user, const char *gbnf, size_t length,
                                 mw_recognizer *recognizer, mw_error *error);
/* Without one, regex, json_schema and grammar are refused. A model's session has XGrammar's. */
MW_API void mw_session_set_compiler(mw_session *session, mw_compiler compile, void *user);
/* Forgets cached rows, and with `engine_too` the engine's state. Answers do not change. */
MW_API void mw_session_clear(mw_session *session, bool engine_too);
/* Runs at most one pass for all live jobs, and returns how many are still live. */
MW_API size_t mw_session_step(mw_session *session);
/* Uses the time between keys. It finishes what the last MW_INLINE job left undone, and computes the
 * answers for the likely next keys and for the text after accepting, so that those need no pass.
 * Call it when no job is live. It returns false once it is done, or true as soon as `is_wanted`
 * does, which an engine may ask from a thread of its own; NULL never does. Answers do not change.
 */
MW_API bool mw_session_idle(mw_session *session, bool (*is_wanted)(void *user), void *user);
/* The two halves of a step, for callers that run the model themselves. The pass is NULL when no
 * job is live. Start and free no job between the two. `failure` may be NULL. */
MW_API mw_pass *mw_session_begin_pass(mw_session *session);
MW_API void mw_session_end_pass(mw_session *session, const mw_error *failure);

/* Checks and copies the request, and queues the job. */
MW_API mw_status mw_job_start(mw_session *session, const mw_request *request, mw_job **job,
                              mw_error *error);
/* Steps the session until this job has finished, and returns the job's status. */
MW_API mw_status mw_job_wait(mw_job *job, mw_error *error);
/* Starts a job and waits for it. `*job` is NULL after a failure. */
MW_API mw_status mw_run(mw_session *session, const mw_request *request, mw_job **job,
                        mw_error *error);
MW_API const mw_result *mw_job_result(const mw_job *job);
MW_API void mw_job_cancel(mw_job *job);
MW_API void mw_job_free(mw_job *job);

/* A request about a zero-terminated prompt. */
static inline mw_request mw_request_for(mw_question question, const char *text) {
    mw_request request;
    memset(&request, 0, sizeof request);
    request.size = sizeof request;
    request.question = question;
    request.text = text;
    request.text_length = text ? strlen(text) : 0;
    return request;
}

/* ---- Unconditional sequences ---------------------------------------------------------------- */

typedef struct mw_sequences {
    size_t size;
    size_t count, length;        /* the length includes column 0 */
    mw_token first;              /* column 0 */
    mw_token mask;               /* never drawn; may be MW_NO_TOKEN */
    const mw_settings *settings; /* NULL draws at temperature 1 with a fresh seed */
    uint64_t first_sample;       /* the number of the first sequence, to draw a set in parts */
    bool (*progress)(void *user, uint64_t done, uint64_t total); /* false cancels; may be NULL */
    void *user;
} mw_sequences;

/* Fills ids[count * length]. End tokens do not stop a sequence. */
MW_API mw_status mw_sample_sequences(mw_session *session, const mw_sequences *sequences,
                                     mw_token *ids, mw_error *error);

#ifdef __cplusplus
}
#endif
#endif
