/* Walking a tree of files. */
#ifndef DLBENCH_FOLDER_H
#define DLBENCH_FOLDER_H

#include "spank/util/error.h"

/* `path` lasts for the visit. */
typedef int file_visitor(void *context, const char *path, struct error *error);

/* Visits the files in and below a folder, in the order of their names. It passes over hidden
 * names, and follows no link to a folder. */
int folder_walk(const char *folder, file_visitor *visit, void *context, struct error *error);

#endif
