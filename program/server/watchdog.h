/* Closes connections that take too long over a request. libmicrohttpd's own time-out starts anew
 * with each byte, so a client could hold a connection for ever by sending slowly. */
#ifndef MW_SERVER_WATCHDOG_H
#define MW_SERVER_WATCHDOG_H

#include <pthread.h>

#include "base/base.h"

typedef struct watched {
    struct watched *next;
    int socket;
    double deadline; /* for the whole request; INFINITY while the answer is our affair */
} watched;

typedef struct {
    pthread_mutex_t lock;
    watched *connections;
    double patience;
} watchdog;

/* NULL if memory is short. Forget it before its socket is closed. */
watched *watchdog_watch(watchdog *dog, int socket);
void watchdog_forget(watchdog *dog, watched *connection);
/* Starts or stops the connection's clock. */
void watchdog_expect(watchdog *dog, watched *connection, bool expects);
/* Shuts down the late ones, and returns the seconds until another could be. */
double watchdog_sweep(watchdog *dog);

#endif
