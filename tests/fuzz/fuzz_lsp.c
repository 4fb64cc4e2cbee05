/* The input is what a client sends to the language server. A line that starts with `{` is given a
 * header, so that the fuzzer gets past the framing; any other is sent as it is. */
#include "support.h"

#include <fcntl.h>
#include <unistd.h>

#include "messages.h"

static void send_bytes(lsp *l, const char *bytes, size_t length) {
    REQUIRE(MW_APPEND(&l->reader.buffer, bytes, length));
    lsp_handle_messages(l);
    mw_scheduler_turn(&l->editor.scheduler);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    int sink = open("/dev/null", O_WRONLY);
    lsp l;
    json_t *defaults = json_pack("{sb}", "project", false); /* it must read no folder */
    lsp_init(&l, sink, defaults, NULL);
    l.model = fake_model();
    mw_editor_set_session(&l.editor, mw_model_session(l.model));
    for (const char *at = (const char *)data, *end = at + size; at < end;) {
        const char *newline = memchr(at, '\n', (size_t)(end - at));
        size_t length = (size_t)((newline ? newline + 1 : end) - at);
        char header[48];
        if (*at == '{')
            send_bytes(&l, header, (size_t)sprintf(header, "Content-Length: %zu\r\n\r\n", length));
        send_bytes(&l, at, length);
        at += length;
    }
    for (size_t turns = 0; turns < 32 && l.editor.scheduler.live; turns++)
        mw_scheduler_turn(&l.editor.scheduler);
    lsp_release(&l);
    REQUIRE(!l.editor.scheduler.live && !l.open_ids[MW_GHOST_TEXT] && !l.open_ids[MW_WORD_MENU]);
    json_decref(defaults);
    close(sink);
    return 0;
}
