#include "spank/placement/threading.h"

#include "spank/util/text.h"

#include <stdlib.h>
#include <string.h>

char *threading_places(const struct task_plan *task)
{
    size_t room = (task->threads + 1) * sizeof ",{4294967295}", used = 0;
    char *places = calloc(room, 1);
    for (size_t i = 0; places && i < task->threads; i++) {
        text_format(places + used, room - used, "%s{%u}", i ? "," : "", task->thread_cpus[i]);
        used += strlen(places + used);
    }
    return places;
}
