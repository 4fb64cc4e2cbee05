/* What the loop's steps are made of. */
#ifndef MW_GENERATE_STEPS_H
#define MW_GENERATE_STEPS_H

#include "generate/generator.h"

/* ---- backtrack.c ---- */

void mw_set_checkpoint(mw_generator *g);
/* Whether the rules' penalties go into the next row before it is drawn from. */
bool mw_row_is_judged(const mw_generator *g);
/* Nothing is left to draw: goes back if it can, and otherwise says that the sequence is stuck. */
mw_status mw_meet_dead_end(mw_generator *g);
/* These let what was drawn stand, or go back. What stands and ends the text finishes it here. */
mw_status mw_judge_token(mw_generator *g, mw_next_tokens *row, mw_token token, bool *goes_on);
mw_status mw_judge_cover(mw_generator *g, bool *goes_on);

/* ---- take.c ---- */

/* Makes the step the next to be taken. Its alternatives are the generator's from now on. */
void mw_offer(mw_generator *g, mw_step step, double weight);
mw_status mw_take_drawn(mw_generator *g);
mw_status mw_take_planned(mw_generator *g);

/* ---- draw.c ---- */

mw_status mw_draw_token(mw_generator *g);
mw_status mw_draw_prompt_cover(mw_generator *g);
/* Plans the tokens of forced text that no later token could change. */
mw_status mw_plan_forced(mw_generator *g);
mw_status mw_draw_forced_cover(mw_generator *g);

#endif
