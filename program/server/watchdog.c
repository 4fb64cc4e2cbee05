#include "watchdog.h"

#include <sys/socket.h>

watched *watchdog_watch(watchdog *dog, int socket) {
    watched *connection = malloc(sizeof *connection);
    if (!connection)
        return NULL;
    pthread_mutex_lock(&dog->lock);
    *connection = (watched){dog->connections, socket, mw_now() + dog->patience};
    dog->connections = connection;
    pthread_mutex_unlock(&dog->lock);
    return connection;
}

void watchdog_forget(watchdog *dog, watched *connection) {
    pthread_mutex_lock(&dog->lock);
    watched **link = &dog->connections;
    while (*link && *link != connection)
        link = &(*link)->next;
    if (*link)
        *link = (*link)->next;
    pthread_mutex_unlock(&dog->lock);
    free(connection);
}

void watchdog_expect(watchdog *dog, watched *connection, bool expects) {
    pthread_mutex_lock(&dog->lock);
    if (connection)
        connection->deadline = expects ? mw_now() + dog->patience : INFINITY;
    pthread_mutex_unlock(&dog->lock);
}

double watchdog_sweep(watchdog *dog) {
    double now = mw_now(), next = now + dog->patience;
    pthread_mutex_lock(&dog->lock);
    for (watched *connection = dog->connections; connection; connection = connection->next) {
        if (connection->deadline <= now) {
            shutdown(connection->socket, SHUT_RDWR);
            connection->deadline = INFINITY;
        }
        next = fmin(next, connection->deadline);
    }
    pthread_mutex_unlock(&dog->lock);
    return next - now;
}
