#include "sp_report/coverage/samples.h"

#include "sp_base/alloc.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#define SHOWN_BYTES 16
#define DECIMAL_LIMIT 0x10000
#define SHORTEST_DIGEST 4

static uint64_t number_of(const struct operand_sample *sample) {
    uint64_t number = 0;
    for (size_t i = MIN(sample->size, sizeof number); i-- > 0;)
        number = number << 8 | sample->bytes[i];
    return number;
}

static char *integer_text(const struct operand_sample *sample) {
    uint64_t number = number_of(sample);
    int64_t as_signed = sample->size == sizeof(int32_t) ? (int32_t)number : (int64_t)number;
    return as_signed > -DECIMAL_LIMIT && as_signed < DECIMAL_LIMIT ? xformat("%" PRId64, as_signed)
                                                                   : xformat("0x%" PRIx64, number);
}

static bool is_plain(uint8_t byte) {
    return byte >= ' ' && byte <= '~' && byte != '"' && byte != '\\';
}

/* A token may be pasted into a dictionary, and other fuzzers' take no escapes such as \n. */
static char *string_text(const struct operand_sample *sample, size_t limit) {
    char text[4 * sizeof sample->bytes + 1] = "", *end = text;
    /* The NUL that ends a C string is no part of what an input must hold. */
    size_t size = sample->size;
    size -= size > 1 && !sample->bytes[size - 1] && is_plain(sample->bytes[size - 2]);
    for (size_t i = 0; i < MIN(size, limit); i++)
        end += sprintf(end, is_plain(sample->bytes[i]) ? "%c" : "\\x%02x", sample->bytes[i]);
    return xformat("\"%s\"%s", text, size > limit ? "..." : "");
}

static char *text_within(const struct operand_record *record, const struct operand_sample *sample,
                         size_t limit) {
    union {
        float single;
        double twice;
    } real;
    memcpy(&real, sample->bytes, sizeof real);
    if (record->kind == SP_OPERANDS_REALS && sample->size <= sizeof real)
        return xformat("%g", sample->size == sizeof real.single ? real.single : real.twice);
    return record->kind == SP_OPERANDS_INTEGERS && sample->size <= sizeof(uint64_t)
               ? integer_text(sample)
               : string_text(sample, limit);
}

char *sample_text(const struct operand_record *record, const struct operand_sample *sample) {
    return text_within(record, sample, sizeof sample->bytes);
}

char *samples_text(const struct operand_record *record) {
    char *text = xstrdup(record->count == 1 ? "always " : "");
    for (uint8_t i = 0; i < record->count; i++) {
        char *one = text_within(record, &record->left[i], SHOWN_BYTES);
        append_text(&text, i ? ", " : "", one);
        free(one);
    }
    append_text(&text, "", record->has_more ? " and others" : "");
    if (!record->right_is_constant || record->kind != SP_OPERANDS_INTEGERS) {
        char *right = text_within(record, &record->right, SHOWN_BYTES);
        append_text(&text, ", against ", right);
        append_text(&text, "", record->right_varies ? " and others" : "");
        free(right);
    }
    return text;
}

static bool looks_random(const struct operand_record *record, const struct operand_sample *sample) {
    if (record->kind == SP_OPERANDS_INTEGERS)
        return sample->size > 1 && number_of(sample) >> 4 * MIN(sample->size, sizeof(uint32_t));
    size_t plain = 0;
    for (size_t i = 0; i < sample->size; i++)
        plain += is_plain(sample->bytes[i]);
    return record->kind == SP_OPERANDS_BYTES && sample->size >= SHORTEST_DIGEST &&
           plain < sample->size;
}

bool samples_look_like_checksums(const struct operand_record *record) {
    int random = 0;
    for (uint8_t i = 0; i < record->count; i++)
        random += looks_random(record, &record->left[i]);
    return !record->right_is_constant && record->right_varies && record->count > 1 &&
           (2 * random > record->count || looks_random(record, &record->right));
}

const struct operand_sample *samples_token(const struct operand_record *record) {
    if (record->kind != SP_OPERANDS_BYTES && record->kind != SP_OPERANDS_SEARCH)
        return NULL;
    const struct operand_sample *fixed =
        record->right_is_constant || (!record->right_varies && record->count > 1) ? &record->right
        : record->right_varies && record->count == 1                              ? record->left
                                                                                  : NULL;
    return fixed && fixed->size ? fixed : NULL;
}
