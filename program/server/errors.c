#include "errors.h"

unsigned exchange_status(const exchange *x) {
    if (x->status)
        return x->status;
    switch (x->task.error.status) {
    case MW_ERROR_ARGUMENT:
    case MW_ERROR_CONTEXT:
    case MW_ERROR_LIMIT:
    case MW_ERROR_DEAD_END:
    case MW_ERROR_UNSUPPORTED:
        return 400;
    case MW_ERROR_NETWORK:
        return 502;
    case MW_ERROR_CANCELLED:
        return 503;
    case MW_ERROR_DEADLINE:
        return 504;
    default:
        return 500;
    }
}

static const char *error_type(unsigned status) {
    switch (status) {
    case 401:
        return "authentication_error";
    case 403:
        return "permission_error";
    case 404:
        return "not_found_error";
    case 503:
        return "unavailable_error";
    default:
        return status >= 500 ? "server_error" : "invalid_request_error";
    }
}

static void add_openai_fields(const exchange *x, json_t *error) {
    const mw_error *cause = &x->task.error;
    /* A message about a field starts with its name. */
    json_t *name = api_string(cause->message, strcspn(cause->message, " :"));
    bool names_field = json_object_get(x->fields, json_string_value(name));
    json_object_set(error, "param", names_field ? name : json_null());
    json_decref(name);
    api_set_text(error, "code", exchange_status(x) == 401 ? "invalid_api_key" : NULL);
    if (cause->status != MW_ERROR_CONTEXT)
        return;
    /* litellm looks for OpenAI's words in the message, and langchain for the code. */
    api_set_text(error, "code", "context_length_exceeded");
    api_set(error, "message",
            json_sprintf(
                "This model's maximum context length is %zu tokens (context_length_exceeded): %s",
                x->server->context, cause->message));
}

/* The message's first number is the prompt's length, which would be slow to count again. */
static void add_lengths(const exchange *x, json_t *error) {
    const char *message = x->task.error.message;
    api_set_text(error, "type", "exceed_context_size_error");
    api_set_count(error, "n_prompt_tokens",
                  strtoull(message + strcspn(message, "0123456789"), NULL, 10));
    api_set_count(error, "n_ctx", x->server->context);
}

json_t *exchange_error(const exchange *x) {
    json_t *error = json_object();
    api_set_text(error, "message", x->task.error.message);
    api_set_text(error, "type", error_type(exchange_status(x)));
    api_set_count(error, "code", exchange_status(x));
    if (x->protocol && x->protocol->openai)
        add_openai_fields(x, error);
    else if (x->task.error.status == MW_ERROR_CONTEXT)
        add_lengths(x, error);
    return json_pack("{so}", "error", error);
}
