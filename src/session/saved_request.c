#include "session/saved_request.h"

#include "project/project.h"

static mw_text copy_to(char **room, mw_text text) {
    mw_text copy = {*room, text.length};
    mw_copy(*room, text.bytes, text.length);
    *room += text.length;
    return copy;
}

bool mw_save_request(const mw_request *request, const mw_settings *settings,
                     mw_saved_request **copy) {
    /* The caller's own functions may be gone once the job is. */
    if (request->question != MW_INLINE || !settings->ahead || !settings->cache_rows ||
        settings->hook)
        return true;
    size_t count = request->snippet_count, bytes = request->text_length + request->suffix_length;
    bytes += request->filename.length + request->language.length;
    for (size_t i = 0; i < count; i++)
        bytes += request->snippets[i].filename.length + request->snippets[i].text.length;
    for (size_t i = 0; i < request->name_count; i++)
        bytes += sizeof(mw_text) + request->names[i].length;
    mw_saved_request *saved = malloc(sizeof *saved + count * sizeof(mw_snippet) + bytes);
    if (!saved)
        return false;
    mw_text *names = (mw_text *)&saved->snippets[count];
    char *room = (char *)&names[request->name_count];
    saved->request = (mw_request){.size = sizeof(mw_request),
                                  .question = MW_INLINE,
                                  .text_length = request->text_length,
                                  .suffix_length = request->suffix_length,
                                  .snippets = saved->snippets,
                                  .snippet_count = count,
                                  .project = mw_project_hold(request->project),
                                  .names = names,
                                  .name_count = request->name_count};
    saved->request.text = copy_to(&room, (mw_text){request->text, request->text_length}).bytes;
    saved->request.suffix =
        copy_to(&room, (mw_text){request->suffix, request->suffix_length}).bytes;
    saved->request.filename = copy_to(&room, request->filename);
    saved->request.language = copy_to(&room, request->language);
    for (size_t i = 0; i < count; i++) {
        saved->snippets[i].filename = copy_to(&room, request->snippets[i].filename);
        saved->snippets[i].text = copy_to(&room, request->snippets[i].text);
    }
    for (size_t i = 0; i < request->name_count; i++)
        names[i] = copy_to(&room, request->names[i]);
    *copy = saved;
    return true;
}
