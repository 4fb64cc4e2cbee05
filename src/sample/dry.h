/* The DRY penalty, on tokens that would make a repeat longer. */
#ifndef MW_DRY_H
#define MW_DRY_H

#include "sample/history.h"
#include "sample/logits.h"
#include "settings/settings.h"

/* `counts` has a zero for each token, before and after. The history needs its vocabulary. */
void mw_apply_dry(const mw_settings *settings, mw_history history, mw_logits logits,
                  uint32_t *counts);

#endif
