/* A recognizer as a caller would write one, from a plain test of whole texts. */
#ifndef PATTERN_H
#define PATTERN_H

#include "base/base.h"

typedef struct {
    /* Whether the text is allowed, or with `whole` false the start of one that is. */
    bool (*allows)(const char *text, bool whole);
} pattern;

mw_recognizer pattern_recognizer(pattern *p);

/* a+b */
bool as_then_b(const char *text, bool whole);
bool anything(const char *text, bool whole);

#endif
