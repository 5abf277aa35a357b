#include "sp_mutate/checksum.h"

#include "sp_mutate/operand.h"
#include "sp_mutate/patch.h"

#define FIELDS_TRIED 4
#define RUNS_PER_MENDING 128

static struct operand operand_of(const struct sp_compare *compare, bool left) {
    return (struct operand){compare->operands,
                            left ? (struct bytes){compare->left, compare->left_size}
                                 : (struct bytes){compare->right, compare->right_size},
                            true};
}

static bool has_changed(const struct sp_compare *before, const struct sp_compare *after,
                        bool left) {
    return !bytes_equal(operand_of(before, left).value, operand_of(after, left).value);
}

static bool is_met(const struct sp_compare *compare) {
    return bytes_equal(operand_of(compare, true).value, operand_of(compare, false).value);
}

/* Recognising */

struct inquiry {
    struct bytes input;
    const struct sp_compare *met;
    struct gauge gauge;
    uint8_t *work;
};

/* The lowest bit keeps most digits digits. */
static bool read_with_flip(const struct inquiry *inquiry, size_t offset,
                           struct sp_compare *reading) {
    memcpy(inquiry->work, inquiry->input.data, inquiry->input.size);
    inquiry->work[offset] ^= 1;
    return inquiry->gauge.read(inquiry->gauge.context,
                               (struct bytes){inquiry->work, inquiry->input.size}, reading);
}

/* In a copy, each byte of the input moves a byte of the operand that no other does. */
static bool sums_bytes_near(const struct inquiry *inquiry, struct spot field, bool field_is_left) {
    static const uint8_t distances[] = {1, 2, 3, 4, 5, 7, 10, 14, 20, 33};
    struct bytes old = operand_of(inquiry->met, !field_is_left).value;
    uint32_t moved = 0;
    bool mixes = false;
    for (size_t i = 0; i < 2 * sizeof distances && !mixes; i++) {
        size_t distance = distances[i / 2];
        size_t offset = i % 2 ? field.offset + field.size - 1 + distance : field.offset - distance;
        struct sp_compare reading;
        if (offset >= inquiry->input.size || !read_with_flip(inquiry, offset, &reading) ||
            has_changed(inquiry->met, &reading, field_is_left))
            continue;
        struct bytes sum = operand_of(&reading, !field_is_left).value;
        uint32_t bytes = 0;
        for (size_t k = 0; k < old.size && sum.size == old.size; k++)
            bytes |= (uint32_t)(sum.data[k] != old.data[k]) << k;
        mixes |= bytes & moved || bytes & (bytes - 1);
        moved |= bytes;
    }
    return mixes;
}

bool checksum_recognise(const struct finder *input, const struct sp_compare *met,
                        struct gauge gauge, uint8_t *work, struct checksum *found) {
    struct inquiry inquiry = {input->input, met, gauge, work};
    struct spots spots;
    operand_locate(input, operand_of(met, true), 0, &spots);
    for (size_t i = 0; i < spots.count && i < FIELDS_TRIED; i++) {
        struct spot spot = spots.items[i];
        struct sp_compare reading;
        if (!spot.size || !read_with_flip(&inquiry, spot.offset + spot.size - 1, &reading))
            continue;
        bool left = has_changed(met, &reading, true);
        *found = (struct checksum){met->place, left, spot.encoding, spot.radix};
        if (left != has_changed(met, &reading, false) && sums_bytes_near(&inquiry, spot, left))
            return true;
    }
    return false;
}

/* Mending */

/* The first test of a run that had to be forgiven. */
struct fault {
    struct sp_compare compare;
    const struct checksum *checksum;
    size_t number, test_count; /* In the log, and of the log. */
    uint32_t near;             /* Where the field before it ends. */
};

static const struct checksum *checksum_at(const struct mending *mending, uint32_t place) {
    for (size_t i = 0; i < mending->checksum_count; i++)
        if (mending->checksums[i].place == place)
            return &mending->checksums[i];
    return NULL;
}

/* A field that reads the same in both byte orders says nothing of its order. */
static bool has_form(struct spot spot, const struct checksum *checksum) {
    return spot.radix == checksum->radix && (spot.encoding == checksum->encoding ||
                                             (spot.size == 1 && spot.encoding <= ENCODING_BIG &&
                                              checksum->encoding <= ENCODING_BIG));
}

static void locate_field(const struct mending *mending, const struct fault *fault,
                         struct spots *spots) {
    operand_locate(mending->finder, operand_of(&fault->compare, fault->checksum->field_is_left),
                   fault->near, spots);
    size_t kept = 0;
    for (size_t i = 0; i < spots->count; i++)
        if (has_form(spots->items[i], fault->checksum))
            spots->items[kept++] = spots->items[i];
    spots->count = kept;
}

static bool find_fault(const struct mending *mending, struct logged_run log, struct fault *fault) {
    finder_index(mending->finder, log.input);
    *fault = (struct fault){.test_count = log.compare_count};
    for (; fault->number < log.compare_count; fault->number++) {
        fault->compare = log.compares[fault->number];
        fault->checksum = checksum_at(mending, fault->compare.place);
        if (!fault->checksum || !sp_compare_is_sound(&fault->compare))
            continue;
        if (!is_met(&fault->compare))
            return true;
        struct spots spots;
        locate_field(mending, fault, &spots);
        if (spots.count)
            fault->near = spots.items[0].offset + spots.items[0].size;
    }
    return false;
}

/* A digest in text is longer than a record, and is mended a window at a time. */
static bool is_cured(const struct fault *fault, struct logged_run log) {
    if (log.compare_count < fault->test_count)
        return false;
    const struct sp_compare *now = &log.compares[fault->number];
    return now->place == fault->compare.place && sp_compare_is_sound(now) &&
           (is_met(now) || (fault->compare.left_size == SP_COMPARE_BYTES &&
                            has_changed(&fault->compare, now, fault->checksum->field_is_left)));
}

size_t checksums_mend(struct mending *mending, uint8_t *data, size_t size) {
    struct logged_run log;
    struct fault fault;
    if (!mending->run(mending->context, (struct bytes){data, size}, &log))
        return 0;
    for (size_t runs = 0; find_fault(mending, log, &fault);) {
        struct spots spots;
        struct bytes input = {data, size};
        locate_field(mending, &fault, &spots);
        mending->culprit = fault.compare.place;
        struct operand sum = operand_of(&fault.compare, !fault.checksum->field_is_left);
        bool cured = false;
        for (size_t i = 0; i < spots.count && !cured && runs < RUNS_PER_MENDING; i++) {
            struct patch patch = {0};
            patch.change = spot_write(input, spots.items[i], sum, 0, patch.text);
            size = patch.change.added
                       ? patch_apply(&patch, input, mending->scratch, mending->capacity)
                       : 0;
            runs += size != 0;
            cured = size &&
                    mending->run(mending->context, (struct bytes){mending->scratch, size}, &log) &&
                    is_cured(&fault, log);
        }
        if (!cured)
            return 0;
        log.input.data = memcpy(data, mending->scratch, size);
    }
    return size;
}
