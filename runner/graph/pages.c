#include "runner/graph/pages.h"

#include "spank/util/numbers.h"

#include <errno.h>
#include <stdint.h>
#include <string.h>
#include <sys/mman.h>

enum { HUGE_PAGE = 2 << 20 };

int pages_map(struct pages *pages, size_t bytes, struct error *error)
{
    size_t mapped = round_up(bytes, HUGE_PAGE) + HUGE_PAGE;
    void *mapping = mmap(NULL, mapped, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (mapping == MAP_FAILED)
        return fail(error, "cannot get %zu MiB of memory: %s; ask for more with --mem",
                    mapped >> 20, strerror(errno));
    size_t skipped = round_up((uintptr_t)mapping, HUGE_PAGE) - (uintptr_t)mapping;
    *pages = (struct pages){(char *)mapping + skipped, mapping, mapped};
    /* A kernel without huge pages refuses, and small ones serve. */
    (void)madvise(mapping, mapped, MADV_HUGEPAGE);
    return 0;
}

void pages_unmap(struct pages *pages)
{
    if (pages->mapping)
        (void)munmap(pages->mapping, pages->mapped_bytes);
    *pages = (struct pages){0};
}
