#include "sp_engine/reduce/cover.h"

#include "sp_base/alloc.h"

struct feature {
    uint32_t inputs;    /* How many showed it. */
    uint32_t candidate; /* The most desirable of them. */
    uint32_t holders;   /* How many chosen inputs show it. */
};

struct candidate {
    uint32_t input;
    uint32_t *features;
    size_t count;
};

struct cover {
    struct feature *features;
    uint32_t *shown; /* The numbers of the features in use. */
    size_t shown_count, shown_capacity;
    struct candidate *candidates;
    size_t candidate_count, candidate_capacity;
};

struct cover *cover_new(uint32_t feature_limit) {
    struct cover *cover = xcalloc(1, sizeof *cover);
    cover->features = xcalloc(feature_limit, sizeof *cover->features);
    return cover;
}

void cover_free(struct cover *cover) {
    for (size_t i = 0; i < cover->candidate_count; i++)
        free(cover->candidates[i].features);
    free(cover->candidates);
    free(cover->shown);
    free(cover->features);
    free(cover);
}

void cover_add(struct cover *cover, uint32_t input, const uint32_t *features, size_t count) {
    bool wins = false;
    for (size_t i = 0; i < count; i++) {
        struct feature *feature = &cover->features[features[i]];
        if (!feature->inputs || input < cover->candidates[feature->candidate].input) {
            feature->candidate = (uint32_t)cover->candidate_count;
            wins = true;
        }
        if (feature->inputs++)
            continue;
        cover->shown = grow(cover->shown, &cover->shown_capacity, cover->shown_count + 1,
                            sizeof *cover->shown);
        cover->shown[cover->shown_count++] = features[i];
    }
    if (!wins)
        return;
    cover->candidates = grow(cover->candidates, &cover->candidate_capacity,
                             cover->candidate_count + 1, sizeof *cover->candidates);
    cover->candidates[cover->candidate_count++] = (struct candidate){
        .input = input, .features = xmemdup(features, count * sizeof *features), .count = count};
}

static int rarest_first(const void *left, const void *right, void *context) {
    const struct feature *features = context;
    uint32_t a = *(const uint32_t *)left, b = *(const uint32_t *)right;
    if (features[a].inputs != features[b].inputs)
        return ORDER(features[a].inputs, features[b].inputs);
    return ORDER(a, b);
}

static int most_desirable_first(const void *left, const void *right) {
    return ORDER(((const struct candidate *)left)->input, ((const struct candidate *)right)->input);
}

static void add_holder(struct cover *cover, const struct candidate *candidate, int change) {
    for (size_t i = 0; i < candidate->count; i++)
        cover->features[candidate->features[i]].holders += change;
}

static bool is_redundant(const struct cover *cover, const struct candidate *candidate) {
    for (size_t i = 0; i < candidate->count; i++)
        if (cover->features[candidate->features[i]].holders < 2)
            return false;
    return true;
}

size_t cover_choose(struct cover *cover, bool *chosen) {
    if (!cover->shown_count)
        return 0;
    /* An input that a rare feature needs brings the common ones with it. */
    qsort_r(cover->shown, cover->shown_count, sizeof *cover->shown, rarest_first, cover->features);
    for (size_t i = 0; i < cover->shown_count; i++) {
        const struct feature *feature = &cover->features[cover->shown[i]];
        if (feature->holders)
            continue;
        struct candidate *candidate = &cover->candidates[feature->candidate];
        chosen[candidate->input] = true;
        add_holder(cover, candidate, 1);
    }

    /* Later choices may have made an earlier one needless. */
    qsort(cover->candidates, cover->candidate_count, sizeof *cover->candidates,
          most_desirable_first);
    for (size_t i = cover->candidate_count; i--;) {
        const struct candidate *candidate = &cover->candidates[i];
        if (chosen[candidate->input] && is_redundant(cover, candidate)) {
            chosen[candidate->input] = false;
            add_holder(cover, candidate, -1);
        }
    }
    return cover->shown_count;
}
