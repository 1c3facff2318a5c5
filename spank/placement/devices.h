/* GPUs, accelerators and network cards, in a topology that was made with its devices. */
#ifndef DLBENCH_DEVICES_H
#define DLBENCH_DEVICES_H

#include "spank/placement/plan.h"

struct device {
    hwloc_obj_t object; /* on the PCI bus */
    hwloc_obj_t place;  /* the part of the machine that it hangs on */
    const char *kind;   /* "gpu", "accelerator" or "nic" */
    char bus_id[16];
    char names[256]; /* the system's, with a space before each */
};

/* Steps to the next device. Start with a zeroed one. */
bool device_next(const struct topology *topology, struct device *device);

/* Narrows `cpus`, a copy of the scope's, to the cores nearest the device that the plan's request
 * names, and to as many more as its threads need. It may also choose the memory. */
int devices_narrow(struct plan *plan, const struct plan_scope *scope, hwloc_bitmap_t cpus,
                   struct error *error);

#endif
