/* The formats of strings, each as a regex. */
#ifndef MW_FORMATS_H
#define MW_FORMATS_H

/* NULL for a name that is only an annotation, and "" for one that cannot be enforced. */
const char *mw_format_regex(const char *name);

#endif
