/* The input is what a client sends to the language server. A line that starts with `{` is given a
 * header, so that the fuzzer gets past the framing; any other is sent as it is. */
#include "support.h"

#include <fcntl.h>
#include <unistd.h>

#include "asks.h"
#include "messages.h"
#include "project.h"

static void send_bytes(lsp *l, const char *bytes, size_t length) {
    REQUIRE(MW_APPEND(&l->reader.buffer, bytes, length));
    lsp_handle_messages(l);
    asks_start(l, false);
    if (!scheduler_step(&l->scheduler))
        asks_start(l, true);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    int sink = open("/dev/null", O_WRONLY);
    lsp l;
    lsp_init(&l, sink, NULL);
    l.model = fake_model();
    scheduler_init(&l.scheduler, mw_model_session(l.model), 64);
    l.settings = json_pack("{sb}", "project", false); /* it must read no folder */
    lsp_restart_project(&l);
    for (const char *at = (const char *)data, *end = at + size; at < end;) {
        const char *newline = memchr(at, '\n', (size_t)(end - at));
        size_t length = (size_t)((newline ? newline + 1 : end) - at);
        char header[48];
        if (*at == '{')
            send_bytes(&l, header, (size_t)sprintf(header, "Content-Length: %zu\r\n\r\n", length));
        send_bytes(&l, at, length);
        at += length;
    }
    for (size_t passes = 0; passes < 32 && scheduler_step(&l.scheduler);)
        passes++;
    lsp_release(&l);
    REQUIRE(!l.scheduler.live && !l.asks[ASK_INLINE] && !l.asks[ASK_COMPLETION]);
    close(sink);
    return 0;
}
