/* Digests of files and folders. One is read again only when its size or its times have changed. */
#ifndef DLBENCH_DIGESTS_H
#define DLBENCH_DIGESTS_H

#include "runner/formats/json.h"

/* A new text, or null if the path cannot be read. `cache` is an object that starts empty, and may
 * be saved and used again. */
json_t *digest_of_path(const char *path, json_t *cache);

#endif
