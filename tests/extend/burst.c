/* A scenario to add: one repeat, whatever was asked for. It also sets the added field. */
#include "runner/measure/scenarios/closed_loop.h"
#include "runner/measure/scenarios/scenario.h"
#include "runner/record/fields.h"
#include "spank/util/text.h"

#include <stdlib.h>

static int measure(struct harness *harness, struct measurement *measurement, struct error *error)
{
    /* By its key rather than its member, so that this file compiles without the added line too. */
    for_each_field (field)
        if (text_equal(field->key, "flavour"))
            *field_text(field, measurement) = getenv("FLAVOUR");
    harness->timing.repeats = 1;
    return closed_loop_measure(harness, measurement, error);
}

const struct scenario scenario_burst = {
    .name = "burst", .measure = measure, .repeat_seconds = closed_loop_seconds};
