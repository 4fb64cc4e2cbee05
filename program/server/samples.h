/* An exchange's time with the scheduler. */
#ifndef MW_SERVER_SAMPLES_H
#define MW_SERVER_SAMPLES_H

#include "exchange.h"

mw_status samples_submit(exchange *x);
/* Waits until the samples have ended or there are events, or the seconds pass; returns whether they
 * have ended. */
bool samples_wait(exchange *x, double seconds);
/* Returns once the scheduler has let go of the exchange. */
void samples_withdraw(exchange *x);

#endif
