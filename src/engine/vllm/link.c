#include "engine/vllm/link.h"

/* Streams are not counted, so that long ones cannot starve the searches. */
enum {
    MAX_ACTIVE = 64,
    MAX_ATTEMPTS = 4
};

mw_status mw_link_open(mw_link *link, const mw_model_options *options, mw_error *error) {
    const char *url = options->url;
    size_t length = strlen(url);
    if (strncmp(url, "http://", 7) != 0 && strncmp(url, "https://", 8) != 0)
        return mw_fail(error, MW_ERROR_ARGUMENT, "url must start with http:// or https://");
    while (url[length - 1] == '/')
        length--;
    length -= strncmp(url + length - 3, "/v1", 3) ? 0 : 3;
    MW_TRY(mw_path_format(&link->base, error, "%.*s", (int)length, url));
    link->patience = options->timeout_seconds > 0 ? options->timeout_seconds : 60;
    mw_http_set_up();
    link->multi = curl_multi_init();
    link->headers = curl_slist_append(NULL, "Content-Type: application/json");
    MW_ALLOCATED(link->multi && link->headers && curl_slist_append(link->headers, "Expect:"),
                 error);
    curl_multi_setopt(link->multi, CURLMOPT_MAXCONNECTS, 2L * MAX_ACTIVE);
    return options->api_key && *options->api_key
               ? mw_http_add_bearer(&link->headers, options->api_key, error)
               : MW_OK;
}

void mw_link_close(mw_link *link) {
    curl_multi_cleanup(link->multi);
    curl_slist_free_all(link->headers);
}

static size_t receive(char *data, size_t size, size_t count, void *user) {
    mw_call *call = user;
    call->due = mw_now() + call->link->patience;
    curl_easy_getinfo(call->curl, CURLINFO_RESPONSE_CODE, &call->code);
    return mw_http_collect(data, size, count, &call->reply);
}

mw_call *mw_link_call(mw_link *link, const char *route, json_t *body) {
    mw_call *call = calloc(1, sizeof *call), **last = &link->calls;
    mw_path url;
    if (call)
        *call = (mw_call){.link = link,
                          .curl = mw_http_new(link->patience + 1),
                          .body = json_dumps(body, JSON_COMPACT),
                          .streams = json_is_true(json_object_get(body, "stream")),
                          .ended = true};
    bool made = call && call->curl && (call->body || !body) &&
                mw_path_format(&url, NULL, "%s%s", link->base.text, route) == MW_OK;
    json_decref(body);
    if (!made) {
        mw_call_free(call);
        return NULL;
    }
    curl_easy_setopt(call->curl, CURLOPT_URL, url.text);
    curl_easy_setopt(call->curl, CURLOPT_HTTPHEADER, link->headers);
    curl_easy_setopt(call->curl, CURLOPT_WRITEFUNCTION, receive);
    curl_easy_setopt(call->curl, CURLOPT_WRITEDATA, call);
    curl_easy_setopt(call->curl, CURLOPT_PRIVATE, call);
    if (call->body)
        curl_easy_setopt(call->curl, CURLOPT_POSTFIELDS, call->body);
    while (*last)
        last = &(*last)->next;
    *last = call;
    call->ended = false;
    return call;
}

static void deactivate(mw_call *call) {
    if (call->active)
        curl_multi_remove_handle(call->link->multi, call->curl);
    call->active = false;
}

static void end(mw_call *call) {
    deactivate(call);
    mw_call **link = &call->link->calls;
    while (*link != call)
        link = &(*link)->next;
    *link = call->next;
    call->ended = true;
}

void mw_call_free(mw_call *call) {
    if (!call)
        return;
    if (!call->ended)
        end(call);
    curl_easy_cleanup(call->curl);
    free(call->body);
    free(call->reply.at);
    free(call);
}

static void describe_refusal(mw_call *call) {
    json_t *reply = json_loadb(call->reply.at ? call->reply.at : "", call->reply.count, 0, NULL);
    const json_t *inner = json_object_get(reply, "error");
    const char *message = json_string_value(
        json_is_string(inner) ? inner : json_object_get(inner ? inner : reply, "message"));
    bool keyed = call->code == 401 || call->code == 403;
    mw_describe(&call->error, call->code == 400 ? MW_ERROR_UNSUPPORTED : MW_ERROR_NETWORK,
                "vLLM answered HTTP %ld%s%.300s%s", call->code, message ? ": " : "",
                message ? message : "", keyed ? "; set --engine-key or VLLM_API_KEY" : "");
    json_decref(reply);
}

/* Our requests change nothing on the server, so any may be sent again until its reply is in use. */
static void conclude(mw_call *call, CURLcode outcome) {
    curl_easy_getinfo(call->curl, CURLINFO_RESPONSE_CODE, &call->code);
    bool refused = call->code >= 300, in_use = call->streams && !refused && call->reply.count;
    bool passing =
        refused ? mw_http_is_busy(call->code) : outcome != CURLE_OK && outcome != CURLE_WRITE_ERROR;
    double pause = mw_http_pause(call->curl, call->attempts);
    if (passing && !in_use && ++call->attempts < MAX_ATTEMPTS && pause <= call->link->patience) {
        deactivate(call);
        call->due = mw_now() + pause;
        call->reply.count = 0;
        call->code = 0;
        return;
    }
    if (refused)
        describe_refusal(call);
    else if (outcome != CURLE_OK && !in_use)
        mw_describe(&call->error, MW_ERROR_NETWORK, "cannot reach vLLM: %s",
                    mw_http_cause(outcome));
    end(call);
}

static void send_due_calls(mw_link *link) {
    size_t active = 0;
    double now = mw_now();
    for (const mw_call *call = link->calls; call; call = call->next)
        active += call->active && !call->streams;
    for (mw_call *call = link->calls; call; call = call->next)
        if (!call->active && now >= call->due && (call->streams || active < MAX_ACTIVE)) {
            curl_multi_add_handle(link->multi, call->curl);
            call->active = true;
            call->due = now + link->patience;
            active += !call->streams;
        }
}

/* A silent server may still be working, so asking again would only add to its load. */
static void end_silent_calls(mw_link *link) {
    double now = mw_now();
    for (mw_call *call = link->calls, *next; call; call = next) {
        next = call->next;
        if (call->active && now > call->due) {
            mw_describe(&call->error, MW_ERROR_NETWORK,
                        "vLLM timed out: it was silent for %g seconds", link->patience);
            end(call);
        }
    }
}

void mw_link_pump(mw_link *link, double seconds) {
    int count;
    send_due_calls(link);
    if (seconds > 0)
        curl_multi_poll(link->multi, NULL, 0, (int)(seconds * 1000), NULL);
    curl_multi_perform(link->multi, &count);
    for (const CURLMsg *message; (message = curl_multi_info_read(link->multi, &count));) {
        char *call;
        curl_easy_getinfo(message->easy_handle, CURLINFO_PRIVATE, &call);
        conclude((mw_call *)call, message->data.result);
    }
    end_silent_calls(link);
}

mw_status mw_call_result(mw_call *call, json_t **reply, mw_error *error) {
    *reply = NULL;
    MW_ALLOCATED(call, error);
    while (!call->ended)
        mw_link_pump(call->link, 0.05);
    if (call->error.status != MW_OK)
        return mw_fail(error, call->error.status, "%s", call->error.message);
    *reply =
        json_loadb(call->reply.at ? call->reply.at : "", call->reply.count, JSON_ALLOW_NUL, NULL);
    return *reply ? MW_OK : mw_fail(error, MW_ERROR_NETWORK, "vLLM's reply is not JSON");
}
