#include "runner/workloads/workload.h"

#include "spank/util/numbers.h"

static const struct workload workloads[] = {
#define WORKLOAD(identifier, name, suite) {name, suite, &network_##identifier},
#include "spank/util/workloads.def"
#undef WORKLOAD
};

const struct workload *workload_at(size_t row)
{
    return row < COUNT_OF(workloads) ? &workloads[row] : NULL;
}
