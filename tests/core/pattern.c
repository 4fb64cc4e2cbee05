#include "pattern.h"

typedef struct {
    const pattern *p;
    char text[2048];
    size_t length;
} reading;

static void *start(void *user) {
    reading *r = calloc(1, sizeof *r);
    if (r)
        r->p = user;
    return r;
}

static bool step(void *state, unsigned char byte) {
    reading *r = state;
    if (!byte || r->length + 2 > sizeof r->text)
        return false;
    r->text[r->length] = (char)byte;
    r->text[r->length + 1] = '\0';
    bool allowed = r->p->allows(r->text, false);
    r->length += allowed;
    r->text[r->length] = '\0';
    return allowed;
}

static void back(void *state, size_t count) {
    reading *r = state;
    r->text[r->length -= count] = '\0';
}

static bool may_end(void *state) {
    const reading *r = state;
    return r->p->allows(r->text, true);
}

static void release(void *state) {
    free(state);
}

mw_recognizer pattern_recognizer(pattern *p) {
    return (mw_recognizer){sizeof(mw_recognizer), p, start, step, back, may_end,
                           .release = release};
}

bool as_then_b(const char *text, bool whole) {
    size_t as = strspn(text, "a");
    return as ? !strcmp(text + as, "b") || (!whole && !text[as]) : !whole && !*text;
}

bool anything(const char *text, bool whole) {
    (void)text, (void)whole;
    return true;
}
