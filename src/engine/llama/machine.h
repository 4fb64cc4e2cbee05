/* What this process may use of the machine, which in a container is less than the machine has. */
#ifndef MW_MACHINE_H
#define MW_MACHINE_H

#include "base/base.h"

/* Each is INFINITY if there is no limit. */
typedef struct {
    double processors, bytes;
} mw_container_limits;

/* The tightest of the process's control groups and their parents, of version 1 or 2. `root` stands
 * before each path that is read. */
mw_container_limits mw_read_container_limits(const char *root);

int mw_processors(void);
int mw_usual_threads(void);
size_t mw_memory_bytes(void);

#endif
