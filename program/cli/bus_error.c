#include "bus_error.h"

#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

/* A signal handler can reach nothing but a global. */
static char message[4400];

static void on_bus_error(int number) {
    (void)number;
    (void)!write(STDERR_FILENO, message, strlen(message));
    _exit(1);
}

void explain_bus_errors(const char *model) {
    snprintf(message, sizeof message,
             "midword: the file of %s was cut short while it was in use, or its disk has failed\n",
             model);
    sigaction(SIGBUS, &(struct sigaction){.sa_handler = on_bus_error}, NULL);
}
