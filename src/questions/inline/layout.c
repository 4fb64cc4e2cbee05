#include "questions/inline/layout.h"

#include "project/project.h"
#include "text/characters.h"
#include "text/fim.h"
#include "text/utf8.h"

enum {
    /* Fewer than the 256 that llama.vim and llama.vscode send, or their sliding start would fit. */
    WINDOW_LINES = 192,
    /* With FIM, a new line before the middle makes the model read the suffix again. So the middle
     * starts up to this many lines before the cursor, at a place that seldom moves. */
    MIDDLE_LINES = 15,
    LONGEST_LINE = 2048
};

typedef struct {
    const mw_work *work;
    mw_text before, after;
    mw_text filename;
    const mw_snippet *snippets;
    size_t snippet_count;
    mw_tokens ids;
    mw_bytes text;
} layout;

static size_t snippet_tokens(const mw_work *work) {
    return MW_MIN(2048, work->engine->context / 4);
}

/* Keeps the last snippets that fit, by a guess at their tokens. One that is too long alone keeps
 * its end. */
static size_t choose_snippets(layout *l) {
    size_t room = 3 * snippet_tokens(l->work), first = l->snippet_count, total = 0;
    while (first > 0 && (!total || total + l->snippets[first - 1].text.length <= room))
        total += l->snippets[--first].text.length;
    if (first) {
        l->snippets += first;
        l->snippet_count -= first;
    }
    return room;
}

/* Of a line as long as a file, only the end is shown, and nothing before it. */
static void cut_long_line(layout *l) {
    size_t length = l->before.length, start = mw_line_start(l->before, length);
    size_t most = MW_MIN(LONGEST_LINE, 2 * l->work->engine->context);
    size_t kept = mw_steady_line_part(mw_part(l->before, start, length), most);
    if (kept < length - start)
        l->before = mw_part(l->before, length - kept, length);
}

static mw_status lay_out_plainly(layout *l) {
    const mw_work *work = l->work;
    size_t room = choose_snippets(l), start;
    for (size_t i = 0; i < l->snippet_count; i++) {
        mw_text text = l->snippets[i].text;
        text = mw_part(text, text.length - mw_steady_line_part(text, room), text.length);
        size_t breaks = text.length && text.bytes[text.length - 1] == '\n' ? 1 : 2;
        MW_ALLOCATED(!text.length || (MW_APPEND(&l->text, text.bytes, text.length) &&
                                      MW_APPEND(&l->text, "\n\n", breaks)),
                     work->error);
    }
    mw_window window = {work->vocab, work->documents,
                        .tokens = MW_MIN((size_t)work->settings->window, work->engine->context / 2),
                        .lines = WINDOW_LINES};
    MW_TRY(mw_window_start(window, l->before, &start, work->error));
    MW_ALLOCATED(MW_APPEND(&l->text, l->before.bytes + start, l->before.length - start),
                 work->error);
    return MW_OK;
}

static mw_status lay_out_middle(layout *l) {
    const mw_work *work = l->work;
    bool in_prefix = work->settings->fim_placement == MW_FIM_AS_SERVED;
    size_t context = work->engine->context, length = l->before.length;
    size_t middle = mw_steady_line_near_end(
        l->before, in_prefix || context < 2048 || work->settings->window < 512 ? 0 : MIDDLE_LINES);
    choose_snippets(l);
    mw_fim_parts parts = {.prefix = mw_part(l->before, 0, middle),
                          .typed = mw_part(l->before, middle, in_prefix ? length : middle),
                          .suffix = l->after,
                          .snippets = l->snippets,
                          .snippet_count = l->snippet_count,
                          .snippet_tokens = snippet_tokens(work),
                          .prefix_lines = WINDOW_LINES,
                          .prefix_tokens = (size_t)work->settings->window,
                          .filename = l->filename,
                          .as_served = in_prefix,
                          .context = context};
    MW_TRY(mw_fim_lay_out(work->vocab, work->documents, &parts, &l->ids, work->error));
    MW_ALLOCATED(in_prefix || MW_APPEND(&l->text, l->before.bytes + middle, length - middle),
                 work->error);
    return MW_OK;
}

static mw_status lay_out(layout *l, mw_prompt *prompt) {
    const mw_work *work = l->work;
    bool fills_in = mw_has_fim(work->vocab) && work->settings->fim_placement != MW_FIM_OFF;
    cut_long_line(l);
    MW_TRY(fills_in ? lay_out_middle(l) : lay_out_plainly(l));
    mw_request laid = {.text = l->text.at,
                       .text_length = l->text.count,
                       .ids = l->ids.at,
                       .id_count = l->ids.count};
    return mw_prompt_read(work, &laid, (size_t)work->settings->max_tokens, prompt);
}

mw_status mw_inline_prompt(const mw_work *work, const mw_request *request, mw_prompt *prompt) {
    mw_shared_snippets shared = {0};
    bool has_room =
        mw_share_snippets(request->project ? &request->project->origin : NULL, request->filename,
                          request->snippets, request->snippet_count, &shared);
    layout l = {.work = work,
                .before = {request->text ? request->text : "", request->text_length},
                .after = {request->suffix ? request->suffix : "", request->suffix_length},
                .filename = request->filename,
                .snippets = shared.all.at,
                .snippet_count = shared.all.count};
    prompt->notes |= l.snippet_count < request->snippet_count ? MW_NOTE_SNIPPET_DROPPED : 0;
    mw_status status = has_room ? lay_out(&l, prompt) : mw_no_memory(work->error);
    mw_shared_snippets_release(&shared);
    free(l.ids.at);
    free(l.text.at);
    return status;
}
