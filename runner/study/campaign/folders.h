/* Where a study keeps its state: for NAME.ini, in the folder NAME.study beside it. */
#ifndef DLBENCH_FOLDERS_H
#define DLBENCH_FOLDERS_H

#include "spank/util/text.h"

#include <limits.h>
#include <string.h>

#define STUDY_RESULTS "results" /* each run's records */
#define STUDY_SEARCH "search"   /* those of a tuning's search, which reports leave out */
#define STUDY_LOGS "logs"
#define STUDY_ARRAYS "arrays" /* each job array's script, and the runs in it */

/* Fills a buffer of PATH_MAX bytes; false if the name is too long. */
static inline bool study_folder_of(char *folder, const char *file)
{
    size_t length = strlen(file) - (text_ends_with(file, ".ini") ? strlen(".ini") : 0);
    return text_format(folder, PATH_MAX, "%.*s.study", (int)length, file);
}

#endif
