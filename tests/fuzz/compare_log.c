/* The input is a few compares, as a target may tell of them, and then the input that it ran. */
#include "sp_base/alloc.h"
#include "sp_mutate/checksum.h"
#include "sp_mutate/descent.h"
#include "sp_mutate/solver.h"

#include <assert.h>

enum { COMPARES = 3, INPUT_LIMIT = 256, ROOM = 1 << 17 };

static struct sp_compare compares[COMPARES];
static size_t readings;

static bool read_next(void *context, struct bytes variant, struct sp_compare *reading) {
    (void)context, (void)variant;
    *reading = compares[++readings % COMPARES];
    return sp_compare_is_sound(reading) && reading->operands == compares[0].operands &&
           readings < 64;
}

static bool run_again(void *context, struct bytes variant, struct logged_run *log) {
    (void)context;
    *log = (struct logged_run){variant, compares + readings++ % 2, COMPARES - 1};
    return readings < 64;
}

static void apply_all(const struct study *study, struct bytes input) {
    static uint8_t out[ROOM];
    for (const struct patch *patch = study->patches; patch < study->patches + study->patch_count;
         patch++) {
        assert((size_t)patch->change.offset + patch->change.removed <= input.size);
        assert(patch_apply(patch, input, out, ROOM) <= patch_size_limit(patch, input));
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    static struct finder finder;
    static uint8_t work[INPUT_LIMIT], scratch[INPUT_LIMIT];
    if (size <= sizeof compares || size > sizeof compares + INPUT_LIMIT)
        return 0;
    memcpy(compares, data, sizeof compares);
    struct bytes input = {data + sizeof compares, size - sizeof compares};
    struct logged_run run = {input, compares, COMPARES};
    struct solver *solver = must(solver_new(NULL, 1));
    const struct study *study = solver_study(solver, run, 4);
    apply_all(study, input);
    struct patch first = study->patches[0];
    if (study->patch_count)
        solver_follow(solver, run, &first);
    solver_free(solver);

    if (!sp_compare_is_sound(&compares[0]))
        return 0;
    struct gauge gauge = {read_next, NULL};
    for (size_t i = 0; i < input.size; i++)
        scratch[i] = ~input.data[i];
    readings = 0;
    descend(input, scratch, &compares[0], gauge, work);
    struct checksum checksum = {compares[0].place, true, ENCODING_DECIMAL, RADIX_NONE};
    finder_index(&finder, input);
    readings = 0;
    checksum_recognise(&finder, &compares[0], gauge, work, &checksum);
    struct mending mending = {&checksum, 1, run_again, NULL, &finder, scratch, INPUT_LIMIT, 0};
    readings = 0;
    assert(checksums_mend(&mending, memcpy(work, input.data, input.size), input.size) <=
           INPUT_LIMIT);
    return 0;
}
