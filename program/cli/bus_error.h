/* A model's file that is cut short in the middle of a pass raises SIGBUS, which says nothing. */
#ifndef MW_BUS_ERROR_H
#define MW_BUS_ERROR_H

/* From now on, that ends the program with a message that names this model. */
void explain_bus_errors(const char *model);

#endif
