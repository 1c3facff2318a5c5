/* The files that a command line names, whether as words or inside a shell's script. */
#ifndef DLBENCH_NAMED_FILES_H
#define DLBENCH_NAMED_FILES_H

#include "runner/formats/json.h"

/* Adds to an object the regular files, and the folders of Hugging Face models, that a text names.
 * Each key is a path as the text has it, and its value the file's stamp. Relative paths start at
 * `base`. */
int named_files_add(json_t *files, const char *text, const char *base, struct error *error);
/* Given two such objects: a new list of the files, other than programs, that are new or changed. */
json_t *named_files_written(const json_t *before, json_t *after);
/* Whether it is executable, or a Python or shell script. */
bool file_is_program(const char *path);

/* A new text that changes whenever the file does; null if it is missing. */
json_t *file_stamp(const char *path);
/* Fills a buffer of PATH_MAX bytes; false if the path is too long. */
bool path_from(char *path, const char *base, const char *name);

#endif
