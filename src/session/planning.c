#include "session/planning.h"

#include "base/limits.h"
#include "text/encode.h"

/* These work on rows, which an engine that draws the tokens never shows. */
static mw_status check_drawing_engine(const mw_settings *settings, mw_error *error) {
    if (mw_has_phrases(settings))
        return mw_fail(error, MW_ERROR_UNSUPPORTED, "a remote engine cannot honour %s",
                       settings->bans.ends.count ? "ban" : "phrase_bias");
    if (settings->hook || settings->noise)
        return mw_fail(error, MW_ERROR_UNSUPPORTED, "a remote engine cannot honour %s",
                       settings->hook ? "a logits hook" : "noise");
    return MW_OK;
}

static mw_status check_settings(const mw_session *session, mw_question question, mw_plan *plan,
                                mw_error *error) {
    const mw_question_type *type = plan->type;
    const mw_settings *settings = &plan->settings;
    MW_TRY(mw_settings_check(settings, session->vocab->size, error));
    const mw_setting *refused =
        mw_first_unhonoured(settings, &type->honours, type->no_bearing | type->noted);
    if (refused)
        return mw_fail(error, MW_ERROR_UNSUPPORTED, "%s cannot be honoured by %s", refused->name,
                       type->name);
    if (mw_first_unhonoured(settings, &type->honours, type->no_bearing))
        plan->setup.prompt.notes |= MW_NOTE_RAW_MODEL;
    if (type->adjust)
        MW_TRY(type->adjust(&plan->settings, &session->traits, error));
    if (mw_schema_has_unknown_format(settings->schema))
        plan->setup.prompt.notes |= MW_NOTE_UNKNOWN_FORMAT;
    if (session->traits.draws_tokens && !(type->no_bearing & MW_DRAWS))
        MW_TRY(check_drawing_engine(settings, error));
    const mw_engine *engine = &session->engine;
    return engine->accepts ? engine->accepts(engine->user, question, settings, error) : MW_OK;
}

static mw_status check_names(const mw_request *request, mw_error *error) {
    size_t bytes = 0;
    if (request->name_count && !request->names)
        return mw_fail(error, MW_ERROR_ARGUMENT, "the names are NULL");
    for (size_t i = 0; i < MW_MIN(request->name_count, (size_t)MW_MAX_NAMES); i++) {
        MW_TRY(mw_check_text(request->names[i].bytes, request->names[i].length, "a name", error));
        bytes += request->names[i].length;
    }
    if (request->name_count > MW_MAX_NAMES || bytes > MW_MAX_PROMPT_BYTES)
        return mw_fail(error, MW_ERROR_LIMIT, "there may be at most %d names, of 16 MiB in all",
                       MW_MAX_NAMES);
    return MW_OK;
}

static mw_key salted(mw_key key, mw_bytes salt) {
    key.secret = mw_mix(key.secret, salt.count);
    for (size_t at = 0; at < salt.count; at++)
        key.secret = mw_mix(key.secret, (unsigned char)salt.at[at]);
    return key;
}

static mw_status set_up(mw_session *session, const mw_request *request, mw_asker asker,
                        mw_plan *plan, mw_error *error) {
    if ((request->suffix_length || request->snippet_count) && !plan->type->takes_suffix)
        return mw_fail(error, MW_ERROR_UNSUPPORTED, "%s takes no suffix and no snippets",
                       plan->type->name);
    if ((request->project || request->name_count) && !plan->type->takes_project)
        return mw_fail(error, MW_ERROR_UNSUPPORTED, "%s takes no %s", plan->type->name,
                       request->project ? "project" : "names");
    MW_TRY(
        mw_check_text(request->filename.bytes, request->filename.length, "the file's name", error));
    MW_TRY(check_names(request, error));
    MW_TRY(mw_check_text(request->language.bytes, request->language.length, "the language", error));
    if (request->settings)
        MW_ALLOCATED(mw_settings_copy(&plan->settings, request->settings), error);
    else
        mw_settings_init(&plan->settings);
    MW_TRY(check_settings(session, request->question, plan, error));
    plan->vocab = asker.vocab ? asker.vocab : session->vocab;
    plan->engine = session->traits;
    if (asker.vocab)
        plan->engine.compiler = asker.compiler;
    plan->empty_path = salted(session->empty_path, plan->settings.cache_salt);
    if (plan->settings.timeout_ms)
        plan->deadline = asker.since + plan->settings.timeout_ms / 1000;
    if (plan->type->setup_size)
        MW_ALLOCATED(plan->setup.own = calloc(1, plan->type->setup_size), error);
    mw_work work = mw_session_work(session, plan, error);
    work.is_cancelled = asker.is_cancelled;
    work.owner = asker.user;
    if (!asker.vocab) /* the tokens that it keeps are by the session's vocabulary */
        work.documents = (mw_documents){&session->documents, mw_scope(&work)};
    mw_status status = plan->type->set_up(&work, request, &plan->setup);
    plan->late = status == MW_ERROR_DEADLINE;
    if (!plan->late)
        MW_TRY(status);
    MW_ALLOCATED(mw_save_request(request, &plan->settings, &plan->saved), error);
    plan->setup.is_hurried = asker.is_typing && plan->saved;
    return MW_OK;
}

mw_status mw_plan_new(mw_session *session, const mw_request *request, mw_asker asker,
                      mw_plan **plan, mw_error *error) {
    const mw_question_type *type = mw_question_type_of(request->question);
    *plan = NULL;
    if (!type)
        return mw_fail(error, MW_ERROR_ARGUMENT, "unknown question %d", request->question);
    mw_plan *made = calloc(1, sizeof *made);
    MW_ALLOCATED(made, error);
    atomic_init(&made->holders, 1);
    made->type = type;
    mw_error cause = {MW_ERROR_ENGINE, "the engine refused the request"};
    if (!atomic_load(&session->setting_up))
        atomic_store(&session->setting_up_since, mw_now());
    atomic_fetch_add(&session->setting_up, 1);
    mw_status status = set_up(session, request, asker, made, &cause);
    atomic_fetch_sub(&session->setting_up, 1);
    if (status == MW_OK) {
        *plan = made;
        return MW_OK;
    }
    mw_plan_drop(made);
    return mw_fail(error, status, "%s", cause.message);
}

size_t mw_pass_busy_cores(const mw_pass *pass) {
    const double usual_seconds = 0.003;
    const mw_session *session = pass->session;
    size_t count = atomic_load(&session->setting_up);
    return mw_now() > atomic_load(&session->setting_up_since) + usual_seconds ? count : 0;
}
