#include "sp_mutate/descent.h"

#include "sp_mutate/spot.h"
#include "sp_mutate/word.h"

#include <stdlib.h>

#define SOURCE_LIMIT SP_COMPARE_BYTES
#define BITS (8 * SP_COMPARE_BYTES)
/* A byte that moves more of the operand than this goes through no mere table. */
#define TABLE_REACH 2
#define FRUITLESS_SWEEPS 2

struct bits {
    uint64_t words[BITS / 64];
};

/* How far apart the operands are. */
struct distance {
    struct bits residue; /* Where they differ. */
    long double gaps[2]; /* Left less right, without sign and with; 0 for strings. */
};

/* A bit of the input, and what flipping it did at the start. */
struct lever {
    uint32_t offset;
    uint8_t mask;
    struct distance effect;
    long double weight; /* For sorting. */
};

struct descent {
    struct bytes input;
    const uint8_t *coloured;
    struct gauge gauge;
    uint8_t *work;
    size_t width; /* Of the operands, as far as they count. */
    size_t runs;
    bool is_met; /* From then on `work` stays as it is. */
    struct distance start;
    uint32_t sources[SOURCE_LIMIT];
    size_t source_count;
    struct lever levers[8 * SOURCE_LIMIT];
    size_t lever_count;
};

static struct bits either_of(struct bits a, struct bits b) {
    for (size_t i = 0; i < BITS / 64; i++)
        a.words[i] ^= b.words[i];
    return a;
}

static bool has_bit(const struct bits *bits, size_t at) {
    return bits->words[at / 64] >> at % 64 & 1;
}

/* BITS if there is none. */
static size_t lowest_bit(struct bits bits) {
    for (size_t i = 0; i < BITS / 64; i++)
        if (bits.words[i])
            return 64 * i + __builtin_ctzll(bits.words[i]);
    return BITS;
}

static long double number_of(const struct sp_compare *compare, const uint8_t *bytes,
                             bool is_signed) {
    size_t size = compare->left_size;
    if (compare->operands == SP_OPERANDS_REALS)
        return operand_real((struct bytes){bytes, size});
    long double value = is_signed ? (int8_t)bytes[size - 1] : bytes[size - 1];
    while (--size)
        value = 256 * value + bytes[size - 1];
    return value;
}

static struct distance distance_of(const struct sp_compare *compare, size_t width) {
    struct distance distance = {0};
    for (size_t i = 0; i < width; i++) {
        uint64_t byte = (i < compare->left_size ? compare->left[i] : 0) ^
                        (i < compare->right_size ? compare->right[i] : 0);
        distance.residue.words[i / 8] |= byte << 8 * (i % 8);
    }
    for (int is_signed = 0;
         is_signed < 2 && operand_is_number((struct operand){.kind = compare->operands});
         is_signed++)
        distance.gaps[is_signed] = number_of(compare, compare->left, is_signed) -
                                   number_of(compare, compare->right, is_signed);
    return distance;
}

static bool goes_on(const struct descent *d) {
    return !d->is_met && d->runs < DESCENT_RUN_LIMIT;
}

static bool measure(struct descent *d, struct distance *distance) {
    struct sp_compare reading;
    if (!goes_on(d))
        return false;
    d->runs++;
    if (!d->gauge.read(d->gauge.context, (struct bytes){d->work, d->input.size}, &reading))
        return false;
    *distance = distance_of(&reading, d->width);
    d->is_met = lowest_bit(distance->residue) == BITS;
    return true;
}

static void set_byte(struct descent *d, uint32_t offset, uint8_t value) {
    if (!d->is_met)
        d->work[offset] = value;
}

static void pull(struct descent *d, const struct lever *lever) {
    set_byte(d, lever->offset, d->work[lever->offset] ^ lever->mask);
}

static void start_again(struct descent *d) {
    for (size_t i = 0; i < d->source_count; i++)
        set_byte(d, d->sources[i], d->input.data[d->sources[i]]);
}

/* What moves the operands */

static bool has_moved(const struct descent *d, const struct distance *now) {
    return lowest_bit(either_of(now->residue, d->start.residue)) < BITS;
}

/* By halving the ranges whose coloured bytes make a difference. */
static void find_sources(struct descent *d, uint32_t offset, uint32_t size) {
    if (!goes_on(d) || d->source_count == SOURCE_LIMIT ||
        memcmp(d->input.data + offset, d->coloured + offset, size) == 0)
        return;
    struct distance now;
    memcpy(d->work + offset, d->coloured + offset, size);
    bool arrived = measure(d, &now);
    if (d->is_met)
        return;
    memcpy(d->work + offset, d->input.data + offset, size);
    if (arrived && !has_moved(d, &now))
        return;
    if (size > 1) {
        find_sources(d, offset, size / 2);
        find_sources(d, offset + size / 2, size - size / 2);
    } else if (arrived) {
        d->sources[d->source_count++] = offset;
    }
}

static bool is_source(const struct descent *d, uint32_t offset) {
    bool found = false;
    for (size_t i = 0; i < d->source_count; i++)
        found |= d->sources[i] == offset;
    return found;
}

static size_t add_levers(struct descent *d, uint32_t offset) {
    size_t before = d->lever_count;
    for (int bit = 0; bit < 8; bit++) {
        struct lever lever = {.offset = offset, .mask = 1U << bit};
        pull(d, &lever);
        bool moves = measure(d, &lever.effect) && has_moved(d, &lever.effect);
        pull(d, &lever);
        lever.effect.residue = either_of(lever.effect.residue, d->start.residue);
        for (int i = 0; i < 2; i++)
            lever.effect.gaps[i] -= d->start.gaps[i];
        if (moves)
            d->levers[d->lever_count++] = lever;
    }
    return d->lever_count - before;
}

/* Colouring leaves a byte alone if some of its bits choose the path, and by chance it may not have
 * changed the bits that count. So the neighbours are tried too. */
static void find_levers(struct descent *d) {
    for (size_t i = 0; i < d->source_count; i++)
        add_levers(d, d->sources[i]);
    for (size_t i = 0; i < 2 * d->source_count && d->source_count < SOURCE_LIMIT; i++) {
        uint32_t neighbour = d->sources[i / 2] + (i % 2 ? 1 : -1);
        if (neighbour < d->input.size && !is_source(d, neighbour) && add_levers(d, neighbour))
            d->sources[d->source_count++] = neighbour;
    }
}

/* Ways down */

/* If each lever always flips the same bits, Gaussian elimination gives the set to pull. */
static void solve_linear(struct descent *d) {
    struct row {
        struct bits effect, levers;
    } rows[BITS] = {0}, row; /* By their lowest bit. */
    for (size_t i = 0; i <= d->lever_count; i++) {
        bool is_goal = i == d->lever_count;
        row = (struct row){is_goal ? d->start.residue : d->levers[i].effect.residue, {{0}}};
        if (!is_goal)
            row.levers.words[i / 64] = UINT64_C(1) << i % 64;
        size_t bit;
        while ((bit = lowest_bit(row.effect)) < BITS && has_bit(&rows[bit].effect, bit))
            row = (struct row){either_of(row.effect, rows[bit].effect),
                               either_of(row.levers, rows[bit].levers)};
        if (bit < BITS)
            rows[bit] = row;
    }
    for (size_t i = 0; i < d->lever_count; i++)
        if (has_bit(&row.levers, i))
            pull(d, &d->levers[i]);
    measure(d, &(struct distance){0});
}

/* In sums and products carries only go up, so the bits can be put right from the lowest. */
static void solve_upwards(struct descent *d) {
    size_t wrong = lowest_bit(d->start.residue);
    for (size_t i = 0; i < d->lever_count && goes_on(d);) {
        struct distance now;
        const struct lever *lever = &d->levers[i++];
        if (lowest_bit(lever->effect.residue) != wrong)
            continue;
        pull(d, lever);
        if (measure(d, &now) && lowest_bit(now.residue) > wrong) {
            wrong = lowest_bit(now.residue);
            i = 0;
        } else {
            pull(d, lever);
        }
    }
}

/* 0 if it is not a number. */
static long double size_of(long double effect) {
    return effect > 0 ? effect : effect < 0 ? -effect : 0;
}

static int by_weight(const void *left, const void *right) {
    const struct lever *a = left, *b = right;
    return a->weight != b->weight   ? (a->weight < b->weight ? 1 : -1)
           : a->offset != b->offset ? (a->offset < b->offset ? 1 : -1)
                                    : b->mask - a->mask;
}

static void set_lever(struct descent *d, const struct lever *lever, bool up, bool is_signed) {
    bool pulled = (d->work[lever->offset] ^ d->input.data[lever->offset]) & lever->mask;
    if (pulled != (up == (lever->effect.gaps[is_signed] > 0)))
        pull(d, lever);
}

enum order { BY_EFFECT, LAST_BYTE_FIRST, FIRST_BYTE_FIRST, ORDERS };

/* A binary search, with the levers as the digits of a number. It passes the goal on both sides,
 * so it also satisfies a test of order. */
static void bisect(struct descent *d, enum order order, bool is_signed) {
    bool started_low = d->start.gaps[is_signed] < 0;
    for (struct lever *lever = d->levers; lever < d->levers + d->lever_count; lever++) {
        lever->weight = order == LAST_BYTE_FIRST    ? lever->offset
                        : order == FIRST_BYTE_FIRST ? -(long double)lever->offset
                                                    : size_of(lever->effect.gaps[is_signed]);
    }
    qsort(d->levers, d->lever_count, sizeof *d->levers, by_weight);
    for (size_t i = 0; i < d->lever_count; i++)
        set_lever(d, &d->levers[i], false, is_signed);
    for (size_t i = 0; i < d->lever_count && goes_on(d); i++) {
        struct distance now;
        set_lever(d, &d->levers[i], true, is_signed);
        /* A run that an earlier test turns away has likely gone too far past the goal. */
        bool is_low = measure(d, &now) ? now.gaps[is_signed] <= 0 : !started_low;
        if (!is_low)
            set_lever(d, &d->levers[i], false, is_signed);
    }
}

static size_t wrong_bits(const struct bits *residue, const struct bits *among) {
    size_t count = 0;
    for (size_t i = 0; i < BITS / 64; i++)
        count += __builtin_popcountll(residue->words[i] & among->words[i]);
    return count;
}

/* The whole bytes of the operand that a source moves. Returns their number. */
static size_t reach_of(const struct descent *d, uint32_t source, struct bits *reach) {
    *reach = (struct bits){0};
    for (size_t i = 0; i < d->lever_count; i++)
        for (size_t bit = 0; d->levers[i].offset == source && bit < 8 * d->width; bit++)
            if (has_bit(&d->levers[i].effect.residue, bit))
                reach->words[bit / 64] |= (uint64_t)UINT8_MAX << bit % 64 / 8 * 8;
    return wrong_bits(reach, reach) / 8;
}

/* Tries all values of each byte, as for a table. */
static void sweep(struct descent *d) {
    struct distance best = d->start;
    for (size_t i = 0, fruitless = 0; i < d->source_count && fruitless < FRUITLESS_SWEEPS; i++) {
        struct bits reach;
        uint32_t source = d->sources[i];
        if (reach_of(d, source, &reach) > TABLE_REACH)
            return;
        uint8_t old = d->work[source], chosen = old;
        for (uint8_t value = old + 1; value != old && wrong_bits(&best.residue, &reach); value++) {
            struct distance now;
            set_byte(d, source, value);
            if (measure(d, &now) &&
                wrong_bits(&now.residue, &reach) < wrong_bits(&best.residue, &reach)) {
                best = now;
                chosen = value;
            }
        }
        set_byte(d, source, chosen);
        fruitless += chosen == old && wrong_bits(&best.residue, &reach);
    }
}

/* The test may be one of order, which equal operands fail. */
static void step_aside(const struct descent *d) {
    const struct lever *least = d->levers;
    for (const struct lever *lever = d->levers; lever < d->levers + d->lever_count; lever++)
        if (size_of(lever->effect.gaps[0]) < size_of(least->effect.gaps[0]))
            least = lever;
    uint8_t met = d->work[least->offset];
    for (int sign = -1; sign <= 1; sign += 2) {
        d->work[least->offset] = (uint8_t)(met + sign * least->mask);
        d->gauge.read(d->gauge.context, (struct bytes){d->work, d->input.size},
                      &(struct sp_compare){0});
    }
    d->work[least->offset] = met;
}

/* A string must end where the other does, unless it is only searched. */
static size_t width_of(const struct sp_compare *goal) {
    size_t shorter =
        goal->right_is_constant ? goal->right_size : lesser(goal->left_size, goal->right_size);
    bool ends = goal->left_size != goal->right_size && goal->operands != SP_OPERANDS_SEARCH;
    return lesser(shorter + ends, SP_COMPARE_BYTES);
}

bool descend(struct bytes input, const uint8_t *coloured, const struct sp_compare *goal,
             struct gauge gauge, uint8_t *work) {
    struct descent descent = {input, coloured, gauge, work, .width = width_of(goal)}, *d = &descent;
    d->start = distance_of(goal, d->width);
    memcpy(work, input.data, input.size);
    find_sources(d, 0, (uint32_t)input.size);
    find_levers(d);
    if (!d->lever_count)
        return d->is_met;
    solve_linear(d);
    start_again(d);
    solve_upwards(d);
    /* Without a top bit in either operand, the sign makes no difference at the start. */
    int signs = d->start.gaps[0] == 0 ? 0 : d->start.gaps[0] == d->start.gaps[1] ? 1 : 2;
    for (int way = 0; way < signs * ORDERS; way++)
        bisect(d, way % ORDERS, way / ORDERS);
    start_again(d);
    sweep(d);
    if (d->is_met && signs)
        step_aside(d);
    return d->is_met;
}
