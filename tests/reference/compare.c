/* compare OUTPUT.npy FIXTURE.npy: whether an output is within 1e-3 of the reference's largest
 * value. A fixture holds every nth value of the reference's output, as fixtures.py chooses n. */
#include "runner/formats/npy.h"
#include "spank/util/numbers.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

enum { FIXTURE_VALUES = 1000 };

static int compare(const struct array *output, const struct array *fixture, struct error *error)
{
    size_t count = array_count(output), stride = divide_up(count, FIXTURE_VALUES) | 1;
    if (array_count(fixture) != divide_up(count, stride))
        return fail(error, "%zu values do not match a fixture of %zu", count, array_count(fixture));
    const float *got = output->data, *expected = fixture->data;
    double largest = 0, worst = 0;
    for (size_t i = 0; i < array_count(fixture); i++) {
        largest = fmax(largest, fabsf(expected[i]));
        worst = fmax(worst, fabsf(got[i * stride] - expected[i]));
    }
    return worst <= 1e-3 * largest && largest > 0 ? 0
                                                  : fail(error, "off by %g of %g", worst, largest);
}

int main(int count, char **words)
{
    struct array output = {0}, fixture = {0};
    struct error error = {.text = "usage: compare OUTPUT.npy FIXTURE.npy"};
    bool same = count == 3 && npy_read(words[1], false, &output, &error) == 0 &&
                npy_read(words[2], false, &fixture, &error) == 0 &&
                compare(&output, &fixture, &error) == 0;
    if (!same)
        (void)fprintf(stderr, "%s: %s\n", count == 3 ? words[2] : words[0], error.text);
    free(output.data);
    free(fixture.data);
    return !same;
}
