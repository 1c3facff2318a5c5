#include "runner/formats/folder.h"

#include <errno.h>
#include <fts.h>
#include <string.h>

static int by_name(const FTSENT **a, const FTSENT **b)
{
    return strcmp((*a)->fts_name, (*b)->fts_name);
}

int folder_walk(const char *folder, file_visitor *visit, void *context, struct error *error)
{
    char *const roots[] = {(char *)folder, NULL};
    FTS *walk = fts_open(roots, FTS_PHYSICAL | FTS_COMFOLLOW | FTS_NOCHDIR, by_name);
    if (!walk)
        return refuse(error, "%s: %s", folder, strerror(errno));
    int status = 0;
    for (FTSENT *entry; status == 0 && (entry = fts_read(walk));) {
        if (entry->fts_level > 0 && entry->fts_name[0] == '.')
            fts_set(walk, entry, FTS_SKIP);
        else if (entry->fts_info == FTS_F || entry->fts_info == FTS_SL)
            status = visit(context, entry->fts_path, error);
        else if (entry->fts_info == FTS_DNR || entry->fts_info == FTS_ERR ||
                 entry->fts_info == FTS_NS)
            status = refuse(error, "%s: %s", entry->fts_path, strerror(entry->fts_errno));
    }
    fts_close(walk);
    return status;
}
