#include "spank/placement/devices.h"

#include "spank/placement/policy.h"
#include "spank/util/numbers.h"
#include "spank/util/text.h"

#include <stdlib.h>
#include <string.h>

enum { CLASS_NETWORK = 0x02, CLASS_DISPLAY = 0x03, CLASS_ACCELERATOR = 0x12 };
enum { COPROCESSOR = 0x0b40, INFINIBAND = 0x0c06, VENDOR_MATROX = 0x102b, VENDOR_ASPEED = 0x1a03 };

/* Those two vendors make the consoles of management boards. */
static const char *kind_of(const struct hwloc_pcidev_attr_s *pci)
{
    unsigned class = pci->class_id >> 8;
    if (class == CLASS_DISPLAY)
        return pci->vendor_id == VENDOR_MATROX || pci->vendor_id == VENDOR_ASPEED ? NULL : "gpu";
    if (class == CLASS_ACCELERATOR || pci->class_id == COPROCESSOR)
        return "accelerator";
    return class == CLASS_NETWORK || pci->class_id == INFINIBAND ? "nic" : NULL;
}

bool device_next(const struct topology *topology, struct device *device)
{
    hwloc_obj_t object = hwloc_get_next_pcidev(topology->hwloc, device->object);
    while (object && !kind_of(&object->attr->pcidev))
        object = hwloc_get_next_pcidev(topology->hwloc, object);
    if (!object)
        return false;
    const struct hwloc_pcidev_attr_s *pci = &object->attr->pcidev;
    *device = (struct device){.object = object,
                              .place = hwloc_get_non_io_ancestor_obj(topology->hwloc, object),
                              .kind = kind_of(pci)};
    text_format(device->bus_id, sizeof device->bus_id, "%04x:%02x:%02x.%x", pci->domain, pci->bus,
                pci->dev, pci->func);
    for (hwloc_obj_t child = object->io_first_child; child; child = child->next_sibling)
        if (child->name)
            text_append(device->names, sizeof device->names, " %s", child->name);
    return true;
}

static bool is_called(const struct device *device, const char *name)
{
    char names[sizeof device->names + 64], wanted[80];
    text_format(names, sizeof names, " %s %s %s%s %s", device->kind, device->bus_id,
                strchr(device->bus_id, ':') + 1, device->names,
                text_equal(device->kind, "accelerator") ? "gpu " : "");
    return text_format(wanted, sizeof wanted, " %s ", name) && strcasestr(names, wanted);
}

/* The CPUs of the smallest part that holds both, or 0 if the device is the core's own. */
static size_t distance(const struct device *device, const struct core *core)
{
    hwloc_obj_t common = device->place;
    while (common->parent && !hwloc_bitmap_isincluded(core->object->cpuset, common->cpuset))
        common = common->parent;
    return common == device->place && common->parent ? 0 : bitmap_count(common->cpuset);
}

/* Fills in each core's distance to its nearest device of that name, and gives the first of those.
 */
static hwloc_obj_t measure(const struct topology *topology, const char *name, size_t *distances,
                           struct error *error)
{
    hwloc_obj_t place = NULL;
    size_t listed = 0;
    refuse(error, "this node has no device '%s'", name);
    for (struct device device = {0}; device_next(topology, &device);) {
        error_append(error, "%s %s %s%s", listed++ ? "," : "; it has", device.kind, device.bus_id,
                     device.names);
        for (size_t i = 0; is_called(&device, name) && i < topology->core_count; i++)
            distances[i] =
                smaller(place ? distances[i] : SIZE_MAX, distance(&device, &topology->cores[i]));
        place = place || !is_called(&device, name) ? place : device.place;
    }
    error_append(error, listed ? "" : ", nor any GPU or network card; leave the option out");
    return place;
}

/* Takes all the nearest cores, and then others in order of distance while the threads need them.
 * Gives the least and the largest distance taken. */
static int choose_cores(const struct request *request, const struct plan_scope *scope,
                        const size_t *distances, hwloc_bitmap_t cpus, size_t range[2])
{
    const struct topology *topology = scope->topology;
    size_t threads = larger(1, request_threads(request)), have = 0;
    size_t per_core = request->smt == TOGGLE_ON ? topology_threads_per_core(topology) : 1,
           needed = scope->tasks * divide_up(threads, per_core);
    hwloc_bitmap_zero(cpus);
    for (;; have++) {
        size_t best = SIZE_MAX;
        for (size_t i = 0; i < topology->core_count; i++) {
            hwloc_const_bitmap_t own = topology->cores[i].object->cpuset;
            if (hwloc_bitmap_intersects(own, scope->cpus) && !hwloc_bitmap_intersects(own, cpus) &&
                (best == SIZE_MAX || distances[i] < distances[best]))
                best = i;
        }
        if (best == SIZE_MAX || (have >= needed && distances[best] > range[0]))
            return hwloc_bitmap_and(cpus, cpus, scope->cpus);
        range[0] = have ? range[0] : distances[best];
        range[1] = distances[best];
        if (hwloc_bitmap_or(cpus, cpus, topology->cores[best].object->cpuset) < 0)
            return -1;
    }
}

/* Local memory is near the device only if the cores are. */
static void prefer_memory(struct plan *plan, const struct plan_scope *scope, hwloc_obj_t place)
{
    const struct core *core =
        topology_core_of(scope->topology, (unsigned)hwloc_bitmap_first(place->cpuset));
    if (plan->request.memory || !core || !core->home ||
        !hwloc_bitmap_isset(scope->nodes, core->home->os_index))
        return;
    plan->memory = plan->request.memory = MEMORY_PREFERRED;
    text_format(plan->request.nodes, sizeof plan->request.nodes, "%u", core->home->os_index);
}

int devices_narrow(struct plan *plan, const struct plan_scope *scope, hwloc_bitmap_t cpus,
                   struct error *error)
{
    const char *name = plan->request.near;
    size_t *distances = calloc(scope->topology->core_count, sizeof *distances), range[2] = {0, 0};
    if (!distances)
        return fail_memory(error);
    hwloc_obj_t place = measure(scope->topology, name, distances, error);
    bool binds = plan->request.policy->deal != NULL;
    int status = !place ? -1
                 : binds && choose_cores(&plan->request, scope, distances, cpus, range) < 0
                     ? fail_memory(error)
                     : 0;
    free(distances);
    if (status < 0 || hwloc_bitmap_isequal(place->cpuset, hwloc_topology_get_topology_cpuset(
                                                              scope->topology->hwloc)))
        return status;
    if (!binds || range[0] > 0)
        prefer_memory(plan, scope, place);
    if (range[1] > 0)
        plan_note(
            plan,
            "%s of the step's cores are next to %s; ask for the whole node with --exclusive and -c",
            range[0] ? "none" : "too few", name);
    return 0;
}
