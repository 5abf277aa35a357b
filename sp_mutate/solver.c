#include "sp_mutate/solver.h"

#include "sp_mutate/operand.h"
#include "sp_mutate/tally.h"
#include "sp_mutate/text.h"

#include <stdlib.h>

/* Compares at one place that are located just to learn about the input. */
#define SURVEYS_PER_PLACE 6
/* A place whose wanted value varies gets this many goals' worth of attempts. */
#define VARYING_PLACE_EFFORT 4
/* A goal counts as new for this many attempts. */
#define NEW_GOAL_ATTEMPTS 2
#define DESCENTS_PER_GOAL 2
#define LONGEST_HEADER 16
#define CLOSE_BY 16        /* Bytes. */
#define FOLLOW_WINDOW 4    /* Compares. */
#define GROWTH_LIMIT 65536 /* Bytes added to satisfy a compare of the input's size. */

/* What the tally of a study counts; the low bits of its keys. */
enum topic { SURVEYS, PATCHES, HOT_BYTES, UNCLEAR_GOALS, TWINS, RIDDLES, SETTLED, TOPIC_COUNT };

struct solver {
    struct tokens *learnt;
    struct rng rng;
    struct goals goals;

    /* Of the study in hand. */
    struct study study;
    struct tally tally;
    struct finder finder;
    uint32_t effort;
    uint32_t cursor; /* Just after the bytes that were last surely compared. */
    size_t hot_seen;
    struct spots spots;
    struct bytes located; /* The operand that `spots` is for. */
};

struct solver *solver_new(struct tokens *learnt, uint64_t seed) {
    struct solver *solver = calloc(1, sizeof *solver);
    if (solver) {
        solver->learnt = learnt;
        solver->rng.state = seed;
    }
    return solver;
}

void solver_free(struct solver *solver) {
    free(solver);
}

static uint32_t *count_of(struct solver *solver, enum topic topic, uint64_t key) {
    return tally_of(&solver->tally, key * TOPIC_COUNT + topic);
}

/* Where the operand is */

static void begin_pass(struct solver *solver, struct bytes input) {
    finder_index(&solver->finder, input);
    solver->cursor = 0;
    solver->located = (struct bytes){0};
    solver->study.patch_count = 0;
}

static bool is_sure(const struct solver *solver, struct spot spot) {
    bool close = finder_distance(solver->cursor, spot.offset) <= CLOSE_BY;
    if (spot.size == 1)
        return close && spot.rivals < 4;
    return spot.rivals == 0 || (close && spot.rivals < 4);
}

/* Fills solver->spots. Returns whether the first can be trusted. */
static bool locate(struct solver *solver, const struct side *side) {
    struct spots *spots = &solver->spots;
    if (!side->in_switch || !bytes_equal(solver->located, side->have))
        operand_locate(&solver->finder, side_operand(side, side->have), solver->cursor, spots);
    solver->located = side->in_switch ? side->have : (struct bytes){0};
    if (!spots->count || !is_sure(solver, spots->items[0]))
        return false;
    solver->cursor = spots->items[0].offset + spots->items[0].size;
    return true;
}

/* What the input is like */

static void note_hot(struct solver *solver, struct spot spot) {
    struct study *study = &solver->study;
    for (uint32_t at = spot.offset; at < spot.offset + spot.size && at < spot.offset + 4; at++) {
        if ((*count_of(solver, HOT_BYTES, at))++)
            continue;
        /* A fair sample, if there are too many. */
        size_t slot = solver->hot_seen++;
        if (slot < SOLVER_HOT_LIMIT)
            study->hot_count++;
        else
            slot = rng_below(&solver->rng, (uint32_t)solver->hot_seen);
        if (slot < SOLVER_HOT_LIMIT)
            study->hot[slot] = at;
    }
}

static void note_suspect(struct solver *solver, const struct side *side, struct spot spot) {
    struct study *study = &solver->study;
    if (!side_is_integer(side) || spot.encoding > ENCODING_HEX || spot.radix ||
        study->suspect_count == SOLVER_SUSPECT_LIMIT)
        return;
    uint64_t value = operand_value(side->have) - spot.bias;
    if (value == 0 || value > solver->finder.input.size)
        return;
    for (size_t i = 0; i < study->suspect_count; i++)
        if (study->suspects[i].offset == spot.offset && study->suspects[i].width == spot.size)
            return;
    study->suspects[study->suspect_count++] =
        (struct length_suspect){side->compare->place, spot.offset, spot.size, spot.encoding};
}

/* A length is often compared only with the size of its header added. It is then not found, but it
 * likely comes right after what was compared last. */
static void note_padded_suspect(struct solver *solver, const struct side *side) {
    struct bytes input = solver->finder.input;
    for (uint8_t width = 4; width && side_wants_varying_number(side); width /= 2)
        for (int big = 0; big <= (width > 1) && solver->cursor + width <= input.size; big++) {
            uint64_t value = word_load(input.data + solver->cursor, width, big);
            struct spot spot = {solver->cursor, width, big ? ENCODING_BIG : ENCODING_LITTLE,
                                .bias = operand_value(side->have) - value};
            if (spot.bias - 1 < LONGEST_HEADER)
                note_suspect(solver, side, spot);
        }
}

static void learn_token(struct solver *solver, const struct side *side, struct spot spot) {
    if (!solver->learnt || side_wants_varying_number(side))
        return;
    uint8_t text[SPOT_TEXT_LIMIT];
    struct bytes token = side->want;
    if (side_is_number(side)) {
        uint64_t value = operand_value(side->want);
        if (side_is_integer(side) &&
            (value < 256 || -(uint64_t)word_signed(value, side->want.size) < 256))
            return;
        struct operand want = side_operand(side, side->want);
        token = (struct bytes){text, spot_write(solver->finder.input, spot, want, 0, text).added};
    } else if (!side->compare->right_is_constant) {
        /* A string is the target's own if it comes up again and is not in the input. */
        uint32_t offset;
        if (goal_at(&solver->goals, side->key)->attempts < 2 ||
            finder_find(&solver->finder, token, 0, &offset, 1))
            return;
    }
    if (token.size > 1)
        tokens_learn(solver->learnt, token);
}

/* Patches */

static struct patch make_patch(const struct solver *solver, const struct side *side,
                               uint32_t offset, size_t removed, struct bytes text) {
    size_t rest = solver->finder.input.size - offset;
    struct patch patch = {
        .change = {offset, (uint32_t)(removed < rest ? removed : rest), (uint32_t)text.size},
        .place = side->compare->place,
        .goal = side->key,
    };
    memcpy(patch.text, text.data, text.size);
    return patch;
}

static bool offer(struct solver *solver, struct patch patch, uint32_t doubt) {
    struct study *study = &solver->study;
    uint64_t effect = patch_effect(&patch, solver->finder.input);
    if (!effect || study->patch_count == SOLVER_PATCH_LIMIT ||
        (*count_of(solver, PATCHES, effect))++)
        return false;
    const struct goal *goal = goal_at(&solver->goals, patch.goal);
    patch.doubt = (uint16_t)(doubt + 4 * goal->attempts + 16 * goal->reached);
    study->patches[study->patch_count++] = patch;
    return true;
}

/* Returns false if the spot cannot hold the value. */
static bool spot_patch(const struct solver *solver, const struct side *side, struct spot spot,
                       struct bytes want, int nudge, struct patch *patch) {
    *patch = (struct patch){.place = side->compare->place, .goal = side->key};
    patch->change =
        spot_write(solver->finder.input, spot, side_operand(side, want), nudge, patch->text);
    return patch->change.added > 0 || (!want.size && !spot.radix);
}

/* The log does not say whether the test was for equality or order, so the two
 * neighbours of the value are tried too, at the likeliest spot. */
static bool offer_number(struct solver *solver, const struct side *side, struct spot spot,
                         bool first, bool leads_on) {
    struct patch patch;
    if (!spot_patch(solver, side, spot, side->want, 0, &patch))
        return false;
    patch.leads_on = leads_on;
    bool offered = offer(solver, patch, spot.doubt);
    for (int nudge = -1; first && !side->in_switch && nudge <= 1; nudge += 2)
        if (spot_patch(solver, side, spot, side->want, nudge, &patch))
            offered |= offer(solver, patch, spot.doubt + 4);
    return offered;
}

/* A record shows only a window of a long string, so the rest is left to solver_follow(). */
static bool may_go_on(const struct side *side) {
    return side->want.size == SP_COMPARE_BYTES;
}

/* What is sought is then a number as the target would read one, and no separator. */
static bool is_example(const struct side *side) {
    return side_is_search(side) && side->compare->right_is_constant && side->want.size &&
           text_is_digit(side->want.data[side->want.size - 1]);
}

/* A separator belongs inside a text or at its end. */
static void offer_separator(struct solver *solver, const struct side *side, struct spot spot) {
    for (uint32_t at = (spot.size + 1) / 2, doubt = 0; doubt < 2; at = spot.size, doubt++)
        offer(solver, make_patch(solver, side, spot.offset + at, 0, side->want),
              spot.doubt + doubt);
}

/* In the old string's place, over whatever follows, and that with a terminator. */
static bool offer_string(struct solver *solver, const struct side *side, struct spot spot) {
    uint8_t ended[SP_COMPARE_BYTES + 1] = {0};
    struct bytes want = {memcpy(ended, side->want.data, side->want.size), side->want.size};
    struct patch patch;
    if (!spot_patch(solver, side, spot, want, 0, &patch))
        return false;
    patch.is_example = is_example(side);
    patch.leads_on = patch.is_example || may_go_on(side);
    bool offered = offer(solver, patch, spot.doubt);
    struct bytes input = solver->finder.input;
    if (side_is_search(side)) {
        offer_separator(solver, side, spot);
    } else if (!spot.radix && spot.rivals && text_is_whole_name(input, spot.offset, spot.size)) {
        struct patch renaming = patch;
        renaming.everywhere = true;
        renaming.leads_on = false;
        offer(solver, renaming, spot.doubt);
    }
    if (side->have.size == want.size && patch.change.removed == patch.change.added)
        return offered;
    for (uint32_t doubt = 1; doubt <= 2; doubt++, want.size++)
        if (spot_patch(solver, side, spot, want, 0, &patch)) {
            patch.change.removed = lesser(patch.change.added, input.size - spot.offset);
            offered |= offer(solver, patch, spot.doubt + doubt);
        }
    return offered;
}

static void offer_at_spots(struct solver *solver, const struct side *side, bool is_new) {
    const struct spots *spots = &solver->spots;
    size_t limit = is_new ? 2 + 2 * solver->effort : 2, made = 0;

    for (size_t i = 0; i < spots->count && made < limit; i++) {
        bool leads_on = made == 0 && !side->in_switch && (is_new || side_wants_letter(side));
        if (side_is_number(side))
            made += offer_number(solver, side, spots->items[i], made == 0, leads_on);
        else
            made += offer_string(solver, side, spots->items[i]);
    }
}

/* The operand may be the size of the input, or of what is left of it. */
static void offer_resizes(struct solver *solver, const struct side *side) {
    uint64_t size = solver->finder.input.size, have = operand_value(side->have);
    uint64_t want = operand_value(side->want);
    if (have != size && (have > size || have != size - solver->cursor))
        return;
    for (uint64_t goal = want; goal - want < 2 && want < have + GROWTH_LIMIT; goal++) {
        struct patch patch = {.place = side->compare->place, .goal = side->key};
        if (goal > have)
            patch.change = (struct resize){(uint32_t)size, 0, (uint32_t)(goal - have)};
        else
            patch.change =
                (struct resize){(uint32_t)(size - have + goal), (uint32_t)(have - goal), 0};
        if (goal != have)
            offer(solver, patch, 8);
    }
}

/* An empty string, or the zero that stands for a missing number, is nowhere to be
 * found. What is wanted then goes where the target was reading, or at the end. */
static void offer_insertions(struct solver *solver, const struct side *side) {
    uint8_t digits[TEXT_NUMBER_LIMIT];
    struct bytes text = side->want;
    if (side_is_number(side)) {
        if (!side_is_integer(side) || operand_value(side->have) != 0 ||
            operand_value(text) <= UINT8_MAX || side_wants_varying_number(side))
            return;
        int64_t value = word_signed(operand_value(text), text.size);
        text = (struct bytes){digits, text_put_decimal(digits, (uint64_t)value, true)};
    } else if (solver->spots.count || !text.size) {
        return;
    }
    uint32_t gaps[] = {solver->cursor, (uint32_t)solver->finder.input.size};
    for (size_t i = 0; i < 2; i++) {
        struct patch patch = make_patch(solver, side, gaps[i], 0, text);
        patch.leads_on = patch.is_example = is_example(side);
        offer(solver, patch, 20);
    }
}

static int by_doubt(const void *left, const void *right) {
    const struct patch *a = left, *b = right;
    if (a->doubt != b->doubt)
        return a->doubt - b->doubt;
    return memcmp(a, b, offsetof(struct patch, on_coloured));
}

static const struct study *end_pass(struct solver *solver) {
    qsort(solver->study.patches, solver->study.patch_count, sizeof(struct patch), by_doubt);
    return &solver->study;
}

/* Studies */

static bool worth_attempt(struct solver *solver, const struct side *side) {
    if (!side->compare->right_is_constant) {
        uint32_t effort = solver->effort * VARYING_PLACE_EFFORT * (side_is_number(side) ? 1 : 8);
        if (!goal_attempt(goal_at(&solver->goals, side_place_key(side)), &solver->rng, effort))
            return false;
    }
    return goal_attempt(goal_at(&solver->goals, side->key), &solver->rng, solver->effort);
}

static bool is_new_goal(struct solver *solver, const struct side *side) {
    uint64_t key = side_wants_varying_number(side) ? side_place_key(side) : side->key;
    const struct goal *goal = goal_at(&solver->goals, key);
    return !goal->reached && goal->attempts <= NEW_GOAL_ATTEMPTS * solver->effort;
}

static void study_side(struct solver *solver, const struct side *side) {
    bool attempt = (!side_is_met(side) || side_is_number(side)) && worth_attempt(solver, side);
    bool surveyed = side->in_switch && bytes_equal(solver->located, side->have);
    bool survey =
        !surveyed && (*count_of(solver, SURVEYS, side_place_key(side)))++ < SURVEYS_PER_PLACE;
    if (!attempt && !survey)
        return;
    bool is_new = is_new_goal(solver, side);
    if (attempt && side_is_integer(side))
        offer_resizes(solver, side);
    if (survey)
        note_padded_suspect(solver, side);
    bool sure = locate(solver, side);
    if (sure) {
        note_hot(solver, solver->spots.items[0]);
        note_suspect(solver, side, solver->spots.items[0]);
        /* Between zeros, a small number reads the same in both byte orders. */
        if (solver->spots.count > 1 && solver->spots.items[1].size == solver->spots.items[0].size &&
            solver->spots.items[1].encoding != solver->spots.items[0].encoding)
            note_suspect(solver, side, solver->spots.items[1]);
    }
    if (!attempt)
        return;
    if (sure)
        learn_token(solver, side, solver->spots.items[0]);
    offer_at_spots(solver, side, is_new);
    if (is_new && !sure) {
        offer_insertions(solver, side);
        solver->study.unclear_count +=
            (*count_of(solver, UNCLEAR_GOALS, side_lasting_key(side)))++ == 0;
    }
}

const struct study *solver_study(struct solver *solver, struct logged_run run, uint32_t effort) {
    struct study *study = &solver->study;
    study->unclear_count = study->hot_count = study->suspect_count = solver->hot_seen = 0;
    study->riddle_count = 0;
    solver->effort = effort < SOLVER_EFFORT_LIMIT ? effort : SOLVER_EFFORT_LIMIT;
    memset(&solver->tally, 0, sizeof solver->tally);
    begin_pass(solver, run.input);
    struct side side;
    for (size_t i = 0; i < side_count(run); i += 2)
        if (side_get(run, i, &side) && side_is_met(&side))
            goal_at(&solver->goals,
                    side_wants_varying_number(&side) ? side_place_key(&side) : side.key)
                ->reached = true;
    for (size_t i = 0; i < side_count(run); i++)
        if (side_get(run, i, &side))
            study_side(solver, &side);
    return end_pass(solver);
}

static bool is_explained(const struct spots *spots) {
    return spots->count && spots->items[0].size > 1 && !spots->items[0].rivals;
}

/* Havoc finds a single byte sooner. Of a checksum and its field, it is the field that is solved. */
static void note_riddle(struct solver *solver, const struct side *side, const struct side *twin) {
    struct study *study = &solver->study;
    struct goal *goal = goal_at(&solver->goals, ~side_lasting_key(side));
    bool is_narrow = side_is_integer(side) &&
                     (operand_value(side->have) | operand_value(twin->have)) <= UINT8_MAX;
    if (is_narrow || side_is_met(twin) || is_explained(&solver->spots) ||
        goal->attempts >= DESCENTS_PER_GOAL || study->riddle_count == SOLVER_RIDDLE_LIMIT ||
        (*count_of(solver, RIDDLES, side_lasting_key(side)))++)
        return;
    if (!side->compare->right_is_constant) {
        struct spots others;
        operand_locate(&solver->finder, side_operand(side, side->want), solver->cursor, &others);
        if (is_explained(&others))
            return;
    }
    study->riddles[study->riddle_count++] = *twin;
}

void solver_note_descent(struct solver *solver, const struct side *riddle) {
    goal_at(&solver->goals, ~side_lasting_key(riddle))->attempts++;
}

void solver_note_cut(struct solver *solver, size_t tried) {
    for (size_t i = 0; i < solver->study.patch_count; i++) {
        uint64_t key = solver->study.patches[i].goal;
        struct goal *goal = goal_at(&solver->goals, key);
        if (!(*count_of(solver, SETTLED, key))++ && i >= tried && goal->attempts)
            goal->attempts--;
    }
}

/* One compare in a loop may guard any number of steps, each of which wants another value. */
void solver_note_find(struct solver *solver, const struct patch *patch) {
    *goal_at(&solver->goals, goal_key(patch->place, (struct bytes){0})) = (struct goal){0};
}

/* `twin` is the same goal's first compare in the plain run, or NULL. */
static void study_coloured_side(struct solver *solver, const struct side *side,
                                const struct side *twin, struct bytes plain) {
    if (twin && bytes_equal(twin->have, side->have))
        return; /* Colouring did not reach its bytes. */
    if (!locate(solver, side) && twin && side_is_integer(side) && !solver->spots.count &&
        twin->have.size == side->have.size) {
        operand_locate_biased(solver->finder.input, side->have, plain, twin->have, &solver->spots);
        solver->located = (struct bytes){0};
    }
    if (twin)
        note_riddle(solver, side, twin);
    size_t first = solver->study.patch_count;
    offer_at_spots(solver, side, true);
    /* A value worked out from the input, like a checksum, holds only for that input. */
    for (size_t i = first; i < solver->study.patch_count; i++)
        solver->study.patches[i].on_coloured = !twin || !bytes_equal(twin->want, side->want);
}

const struct study *solver_study_coloured(struct solver *solver, struct logged_run plain,
                                          struct logged_run coloured) {
    begin_pass(solver, coloured.input);
    struct side side, twin;
    for (size_t i = side_count(plain); i-- > 0;)
        if (side_get(plain, i, &side) && *count_of(solver, UNCLEAR_GOALS, side_lasting_key(&side)))
            *count_of(solver, TWINS, side_lasting_key(&side) + i % 2) = (uint32_t)i + 1;
    for (size_t i = 0; i < side_count(coloured); i++) {
        if (!side_get(coloured, i, &side))
            continue;
        uint32_t *unclear = count_of(solver, UNCLEAR_GOALS, side_lasting_key(&side));
        if (!*unclear || *unclear > 16)
            continue;
        *unclear += 4;
        uint32_t number = *count_of(solver, TWINS, side_lasting_key(&side) + i % 2);
        bool has_twin = number && number <= side_count(plain) && side_get(plain, number - 1, &twin);
        study_coloured_side(solver, &side, has_twin ? &twin : NULL, plain.input);
    }
    return end_pass(solver);
}

/* Makes `patch` solve this side, if its bytes lie right by those just patched. */
static bool follow_with(struct solver *solver, const struct side *side, struct patch *patch) {
    if (side_is_met(side) || !side_is_integer(side) || side->in_switch ||
        (!side_wants_letter(side) &&
         (side_wants_varying_number(side) || goal_at(&solver->goals, side->key)->reached)))
        return false;
    struct resize last = patch->change;
    uint32_t next = last.offset + last.added;
    operand_locate(&solver->finder, side_operand(side, side->have), next, &solver->spots);
    /* Text ends in a terminator that is not in the input. */
    if (side_wants_letter(side) && next == solver->finder.input.size &&
        operand_value(side->have) == 0)
        return spot_patch(solver, side, (struct spot){.offset = next, .size = 1}, side->want, 0,
                          patch);
    for (size_t i = 0; i < solver->spots.count; i++) {
        struct spot spot = solver->spots.items[i];
        bool overlaps = spot.offset < next && spot.offset + spot.size > last.offset;
        bool belongs = side_wants_letter(side) ? spot.offset == next : !overlaps && spot.doubt < 16;
        struct patch further;
        if (belongs && spot_patch(solver, side, spot, side->want, 0, &further)) {
            *patch = further;
            return true;
        }
    }
    return false;
}

/* Puts the value that the target wants in the place of the example that it has read. */
static bool follow_example(struct solver *solver, const struct side *side, struct patch *patch) {
    struct resize last = patch->change;
    if (side_is_met(side) || !side_is_number(side))
        return false;
    operand_locate(&solver->finder, side_operand(side, side->have), last.offset, &solver->spots);
    for (const struct spot *spot = solver->spots.items;
         spot < solver->spots.items + solver->spots.count; spot++)
        if ((spot->encoding == ENCODING_DECIMAL || spot->encoding == ENCODING_HEX) &&
            spot->offset - last.offset < last.added)
            return spot_patch(solver, side, *spot, side->want,
                              side_is_integer(side) ? 0 : (int)rng_below(&solver->rng, 3) - 1,
                              patch);
    return false;
}

/* The next window of a long string begins with the last bytes that the patch wrote. */
static bool follow_string(struct solver *solver, struct logged_run run, struct patch *patch) {
    struct resize last = patch->change;
    uint32_t start = last.offset + last.added - SP_COMPARE_CONTEXT;
    struct side side;
    for (size_t i = 0; last.added >= SP_COMPARE_BYTES && i < side_count(run); i++) {
        if (run.compares[i / 2].place != patch->place || !side_get(run, i, &side) ||
            side_is_number(&side) || side_is_met(&side))
            continue;
        finder_index(&solver->finder, run.input);
        operand_locate(&solver->finder, side_operand(&side, side.have), start, &solver->spots);
        struct spot spot = solver->spots.items[0];
        if (solver->spots.count && spot.offset >= start && spot.offset <= last.offset + last.added)
            return spot_patch(solver, &side, spot, side.want, 0, patch);
    }
    return false;
}

bool solver_follow(struct solver *solver, struct logged_run run, struct patch *patch) {
    if (follow_string(solver, run, patch))
        return true;
    struct side side;
    size_t solved = 0;
    while (solved < side_count(run) &&
           !(run.compares[solved / 2].place == patch->place && side_get(run, solved, &side) &&
             side.key == patch->goal && side_is_met(&side)))
        solved += 2;
    if (solved == side_count(run))
        return false;
    finder_index(&solver->finder, run.input);
    for (size_t i = solved + 2; i < side_count(run); i++) {
        bool in_reach = i < solved + 2 * FOLLOW_WINDOW || run.compares[i / 2].place == patch->place;
        if (in_reach && side_get(run, i, &side) &&
            (patch->is_example ? follow_example : follow_with)(solver, &side, patch))
            return true;
    }
    return false;
}
