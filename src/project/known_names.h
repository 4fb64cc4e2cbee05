/* Which known names the word that is being typed could become. */
#ifndef MW_KNOWN_NAMES_H
#define MW_KNOWN_NAMES_H

#include "project/sources.h"

enum {
    MW_MOST_KNOWN_NAMES = 6, /* whose tokens fit in about one pass */
    MW_MOST_VALID_NAMES = 16 /* a list of the names that are valid is worth a few passes */
};

typedef struct {
    struct mw_known_name {
        char rest[MW_LONGEST_NAME]; /* after what is typed */
        size_t length;
        double weight;
    } at[MW_MOST_VALID_NAMES];
    size_t count;
    double share; /* the chance that the word is one of them, whatever the model thinks */
} mw_known_names;

/* They are those that the request lists; or else those of the module that is being imported; or
 * else those of the file and the project. It finds none if they are too many, or if the model has
 * just seen them all. False if memory is short. */
bool mw_find_known_names(const mw_sources *sources, mw_known_names *found);

#endif
