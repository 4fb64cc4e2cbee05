/* Bias, penalties and the caller's hook: what changes a row before temperature and cut-offs. */
#ifndef MW_EDITS_H
#define MW_EDITS_H

#include "sample/history.h"
#include "sample/logits.h"
#include "settings/settings.h"

bool mw_has_edits(const mw_settings *settings, size_t generated);
/* `counts` has a zero for each token, before and after. With a hook, the logits must be floats. */
mw_status mw_apply_edits(const mw_settings *settings, mw_history history, mw_logits logits,
                         uint32_t *counts, mw_error *error);
/* The most that penalties can add to one logit. */
double mw_penalty_gain(const mw_settings *settings, size_t history_length);
/* The most that all edits can add to a token with each first byte, and last to one without bytes.
 * `scratch` has room for a row. */
void mw_edit_gains(const mw_settings *settings, const mw_vocab *vocab, size_t history_length,
                   double *scratch, double gains[257]);

#endif
