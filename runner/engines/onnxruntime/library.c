#include "runner/engines/onnxruntime/library.h"

#include "spank/util/file.h"
#include "spank/util/numbers.h"
#include "spank/util/text.h"

#include <dlfcn.h>
#include <glob.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>

#define VARIABLE "DLBENCH_ONNXRUNTIME"
#define WAY_OUT                                                                                    \
    "Install conda-forge's onnxruntime-cpp, or the makers' package (pip install onnxruntime, or "  \
    "an archive from onnxruntime.ai), and set " VARIABLE " to its libonnxruntime.so or its folder"

enum { API_VERSION = 14, LOG_FATAL = 4 };

struct entrance {
    void (*const *(*table_of)(uint32_t version))(void);
    const char *(*version)(void);
};

/* The places that a conda environment, an archive and a Python environment have it in. */
static void *open_below(const char *folder)
{
    static const char *const places[] = {"",
                                         "lib/",
                                         "lib64/",
                                         "capi/",
                                         "onnxruntime/capi/",
                                         "lib/python3*/site-packages/onnxruntime/capi/"};
    void *library = NULL;
    for (size_t i = 0; folder && *folder && !library && i < COUNT_OF(places); i++) {
        char pattern[PATH_MAX];
        glob_t found;
        if (!text_format(pattern, sizeof pattern, "%s/%slibonnxruntime.so*", folder, places[i]) ||
            glob(pattern, 0, NULL, &found) != 0)
            continue;
        library = dlopen(found.gl_pathv[0], RTLD_NOW | RTLD_LOCAL);
        globfree(&found);
    }
    return library;
}

static void *open_library(struct error *error)
{
    const char *named = getenv(VARIABLE);
    void *library;
    if (named && *named) {
        library = file_is_folder(named) ? open_below(named) : dlopen(named, RTLD_NOW | RTLD_LOCAL);
        const char *cause = library ? NULL : dlerror();
        if (!library)
            refuse(error, VARIABLE "=%s: %s. " WAY_OUT, named,
                   cause ? cause : "ONNX Runtime is not there");
        return library;
    }
    if (!(library = dlopen("libonnxruntime.so.1", RTLD_NOW | RTLD_LOCAL)) &&
        !(library = dlopen("libonnxruntime.so", RTLD_NOW | RTLD_LOCAL)) &&
        !(library = open_below(getenv("CONDA_PREFIX"))) &&
        !(library = open_below(getenv("VIRTUAL_ENV"))))
        refuse(error, "--model needs ONNX Runtime's library, which is not found. " WAY_OUT);
    return library;
}

int ort_check(const struct ort *ort, void *status, struct error *error)
{
    char message[800];
    if (!status)
        return 0;
    text_format(message, sizeof message, "%s", ort->message_of(status));
    ort->release_status(status);
    for (char *end; (end = strchr(message, '\n'));)
        *end = ' ';
    return refuse(error, "ONNX Runtime: %s", text_trim(message));
}

#define ORT_LOOK_UP(slot, result, name, ...) ort->name = (result(*)(__VA_ARGS__))table[slot];

static int enter(struct ort *ort, struct error *error)
{
    void *library = open_library(error);
    if (!library)
        return -1;
    const struct entrance *(*entrance)(void) =
        (const struct entrance *(*)(void))dlsym(library, "OrtGetApiBase");
    void (*const *table)(void) = entrance ? entrance()->table_of(API_VERSION) : NULL;
    if (!table)
        return refuse(error, "that library is not ONNX Runtime 1.%d or later. " WAY_OUT,
                      API_VERSION);
    ORT_FUNCTIONS(ORT_LOOK_UP)
    if (ort_check(ort, ort->create_environment(LOG_FATAL, "dlbench", &ort->environment), error) <
            0 ||
        ort_check(ort, ort->disable_telemetry(ort->environment), error) < 0 ||
        ort_check(ort, ort->default_allocator(&ort->allocator), error) < 0)
        return -1;
    ort->version = entrance()->version();
    return 0;
}

const struct ort *ort_load(struct error *error)
{
    static struct ort ort;
    return ort.version || enter(&ort, error) == 0 ? &ort : NULL;
}
