#include "runner/study/campaign/digests.h"

#include "runner/formats/folder.h"
#include "runner/measure/wrap/named_files.h"
#include "spank/util/file.h"
#include "spank/util/numbers.h"
#include "spank/util/text.h"

#include <string.h>
#include <unistd.h>
#include <xxhash.h>

struct hashing {
    size_t root_length; /* names count from here, so that a study's folder can be moved */
    uint64_t digest;
};

static void add_bytes(struct hashing *hashing, const void *data, size_t size)
{
    hashing->digest = XXH3_64bits_withSeed(data, size, hashing->digest);
}

static int add_stamp(void *context, const char *path, struct error *error)
{
    json_t *stamp = file_stamp(path);
    if (!stamp)
        return fail_memory(error);
    add_bytes(context, path, strlen(path));
    add_bytes(context, json_string_value(stamp), json_string_length(stamp));
    json_decref(stamp);
    return 0;
}

static int add_contents(void *context, const char *path, struct error *error)
{
    struct hashing *hashing = context;
    char chunk[1 << 16];
    size_t size;
    if (file_is_folder(path))
        return 0; /* a link, which the walk does not follow */
    int descriptor = file_open(path, &size, error), status = descriptor < 0 ? -1 : 0;
    add_bytes(hashing, path + hashing->root_length, strlen(path + hashing->root_length));
    for (size_t at = 0; status == 0 && at < size; at += sizeof chunk) {
        size_t count = smaller(size - at, sizeof chunk);
        status = file_read_at(descriptor, chunk, count, at);
        if (status == 0)
            add_bytes(hashing, chunk, count);
    }
    if (descriptor >= 0)
        close(descriptor);
    return status;
}

static json_t *hash(const char *path, file_visitor *add)
{
    struct hashing hashing = {.root_length = strlen(path)};
    struct error ignored;
    int status = file_is_folder(path) ? folder_walk(path, add, &hashing, &ignored)
                                      : add(&hashing, path, &ignored);
    return status < 0 ? json_null() : json_format("%016llx", (unsigned long long)hashing.digest);
}

json_t *digest_of_path(const char *path, json_t *cache)
{
    json_t *stamp = hash(path, add_stamp), *known = json_object_get(cache, path);
    if (json_is_string(stamp) && json_equal(stamp, json_array_get(known, 0))) {
        json_decref(stamp);
        return json_incref(json_array_get(known, 1));
    }
    json_t *digest = hash(path, add_contents);
    /* Without memory for this, the file is only read again. */
    if (json_is_string(digest))
        (void)json_object_set_new(cache, path, json_pack("[O O]", stamp, digest));
    json_decref(stamp);
    return digest;
}
