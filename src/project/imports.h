/* The file that an import statement takes its names from. */
#ifndef MW_IMPORTS_H
#define MW_IMPORTS_H

#include "project/sources.h"

/* NULL unless the typed word is a name that is being imported from a file of the project, as in
 * `from a.b import c`, `import { c } from "./a/b"` or `use crate::a::b::c`. */
const mw_project_file *mw_imported_file(const mw_sources *sources);

#endif
