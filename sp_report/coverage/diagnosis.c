#include "sp_report/coverage/diagnosis.h"

#include "sp_base/alloc.h"
#include "sp_report/coverage/samples.h"
#include "sp_report/coverage/setters.h"

#define LISTED_OUTCOMES 5
/* A variable may be set only behind another door, whose cure is then given too. */
#define CHAIN_LIMIT 2

struct diagnosis {
    const struct graph *graph;
    const struct reach *reach;
    const struct hidden *hidden;
    const struct operands *operands;
    const char *const *file_names;
    struct setters *setters;
    struct arcs places; /* From a block to those of its compares. */
};

/* A door that is one side of a test. */
struct branch {
    const struct source_test *test;
    const struct successor *side;
    const struct operand_record *operands; /* NULL if none were seen. */
};

struct diagnosis *diagnosis_new(const struct reach *reach, const struct hidden *hidden,
                                const struct operands *operands, const char *const *file_names) {
    const struct graph *graph = reach->graph;
    struct arc_list list = {0};
    for (size_t i = 0; i < graph->compares.count; i++)
        arc_list_add(&list, graph->compares.items[i].block, graph->compares.items[i].place);
    return xmemdup(&(struct diagnosis){graph, reach, hidden, operands, file_names,
                                       setters_new(reach, hidden),
                                       arcs_from_list(&list, graph->blocks.count)},
                   sizeof(struct diagnosis));
}

void diagnosis_free(struct diagnosis *diagnosis) {
    setters_free(diagnosis->setters);
    arcs_free(&diagnosis->places);
    free(diagnosis);
}

static const struct successor *side_of(const struct graph *graph, const struct door *door) {
    if (door->from != NO_NODE)
        FOR_EACH_SUCCESSOR (next, graph, door->from)
            if (next->block == door->to)
                return next;
    return NULL;
}

static const struct source_test *test_of(const struct graph *graph, const struct door *door) {
    uint32_t number = side_of(graph, door) ? graph->blocks.items[door->from].test : NO_NODE;
    return number == NO_NODE ? NULL : &graph->tests.items[number];
}

static struct source_line place_of_block(const struct graph *graph, uint32_t block) {
    uint32_t first = graph->blocks.items[block].first_line;
    uint32_t end = graph->blocks.items[block + 1].first_line;
    return first < end ? graph->lines.items[graph->block_lines.items[end - 1]]
                       : routine_of(graph, block)->place;
}

uint32_t door_block(const struct graph *graph, const struct door *door) {
    bool is_in_caller = door->from != NO_NODE && is_opaque(routine_of(graph, door->to));
    return is_in_caller || side_of(graph, door) ? door->from : door->to;
}

struct source_line door_place(const struct graph *graph, const struct door *door) {
    const struct source_test *test = test_of(graph, door);
    uint32_t block = door_block(graph, door);
    return test && test->place.number ? test->place
           : block == door->to        ? routine_of(graph, block)->place
                                      : place_of_block(graph, block);
}

uint32_t door_next_line(const struct graph *graph, const struct door *door) {
    struct source_line place = door_place(graph, door);
    if (test_of(graph, door))
        FOR_EACH_LINE (line, graph, door->to)
            if (graph->lines.items[*line].file == place.file &&
                graph->lines.items[*line].number != place.number)
                return graph->lines.items[*line].number;
    return 0;
}

/* A call such as memcmp() says more than the test of its result. After that, the most varied of a
 * test's inlined copies does. */
static int worth_of(const struct operand_record *record) {
    return !record ? -1
                   : record->count + (record->kind != SP_OPERANDS_INTEGERS) * 2 * OPERAND_SAMPLES;
}

static struct branch branch_of(const struct diagnosis *diagnosis, const struct door *door) {
    struct branch branch = {test_of(diagnosis->graph, door), side_of(diagnosis->graph, door), NULL};
    if (branch.test)
        FOR_EACH_ARC (place, &diagnosis->places, door->from) {
            const struct operand_record *record = operands_find(diagnosis->operands, *place);
            if (worth_of(record) > worth_of(branch.operands))
                branch.operands = record;
        }
    return branch;
}

static char *place_text(const struct diagnosis *diagnosis, struct source_line place) {
    return xformat("%s:%u", diagnosis->file_names[place.file], place.number);
}

char *diagnosis_test(const struct diagnosis *diagnosis, const struct door *door) {
    const struct graph *graph = diagnosis->graph;
    struct branch branch = branch_of(diagnosis, door);
    if (branch.test && branch.side->wish == SP_WISH_DIFFERENT)
        FOR_EACH_SUCCESSOR (other, graph, door->from)
            if (other != branch.side)
                return xformat("%s was always %s", branch.test->subject, other->outcome);
    if (branch.test)
        return xformat("%s was never %s", branch.test->subject, branch.side->outcome);
    if (branch.side)
        return xformat("no exception or jump led on to line %u",
                       place_of_block(graph, door->to).number);
    const struct routine *called = routine_of(graph, door->to);
    const struct routine *naming = routine_of(graph, door->from);
    if (is_opaque(called))
        return xstrdup("the library code that is named here never ran");
    if (!*naming->name)
        return xformat("%s() was never called by the library code that has it", called->name);
    return xformat(is_opaque(naming) ? "%s() was never called, though the table %s holds it"
                                     : "%s() was never called, though %s() names it",
                   called->name, naming->name);
}

char *diagnosis_values(const struct diagnosis *diagnosis, const struct door *door) {
    struct branch branch = branch_of(diagnosis, door);
    if (!branch.test)
        return xstrdup("");
    char *outcomes = NULL;
    int taken = 0, named = 0;
    FOR_EACH_SUCCESSOR (next, diagnosis->graph, door->from)
        if (diagnosis->reach->blocks[next->block] != CODE_NOT_RUN) {
            named += next->wish == SP_WISH_EQUAL;
            if (taken++ < LISTED_OUTCOMES)
                append_text(&outcomes, ", ", next->outcome);
        }
    /* The cases that were taken are all the values, and have the source's names for them. */
    bool is_string = branch.operands && branch.operands->kind != SP_OPERANDS_INTEGERS;
    char *text = branch.operands && (named < taken || !taken || is_string)
                     ? samples_text(branch.operands)
                     : xformat("%s%s%s", taken == 1 ? "always " : "", outcomes ? outcomes : "",
                               taken > LISTED_OUTCOMES ? " and others" : "");
    free(outcomes);
    return text;
}

static char *store_place(const struct diagnosis *diagnosis, const struct source_store *store) {
    return place_text(diagnosis,
                      (struct source_line){routine_of(diagnosis->graph, store->block)->place.file,
                                           store->line_number});
}

static char *cure_within(const struct diagnosis *diagnosis, const struct door *door, int chain);

static char *cure_by_unrun_store(const struct diagnosis *diagnosis, const char *name,
                                 const struct source_store *store, int chain) {
    const struct door *way = &diagnosis->hidden->doors[diagnosis->hidden->door_of[store->block]];
    char *place = store_place(diagnosis, store), *cure;
    if (way->from == NO_NODE) {
        const struct routine *entry = setters_entry(diagnosis->setters, store);
        cure = xformat("The harness never runs the code that would set %s, at %s. Have it %s %s%s, "
                       "or set that itself.",
                       name, place, is_opaque(entry) ? "use" : "call", entry->name,
                       is_opaque(entry) ? "" : "()");
    } else {
        char *test = diagnosis_test(diagnosis, way);
        char *at = place_text(diagnosis, door_place(diagnosis->graph, way));
        char *next = chain < CHAIN_LIMIT ? cure_within(diagnosis, way, chain + 1) : xstrdup("");
        cure = xformat("%s would be set at %s, but at %s %s.%s%s", name, place, at, test,
                       *next ? " " : "", next);
        free(next);
        free(at);
        free(test);
    }
    free(place);
    return cure;
}

static bool varies(struct branch branch) {
    return branch.operands && branch.operands->count > 1;
}

/* Returns NULL if the stores tell nothing. */
static char *cure_by_stores(const struct diagnosis *diagnosis, const struct door *door,
                            struct branch branch, int chain) {
    const char *name = branch.test->subject;
    struct setter setter =
        setters_find(diagnosis->setters, door, branch.test, branch.side, varies(branch));
    if (!setter.store)
        return NULL;
    if (!setter.has_run)
        return cure_by_unrun_store(diagnosis, name, setter.store, chain);
    char *place = store_place(diagnosis, setter.store);
    char *cure = xformat(
        setter.is_exact
            ? "%s gets such a value at %s, but never kept it until here. Add a seed that passes "
              "both, in that order."
        : varies(branch)
            ? "%s is set at %s, and varies with the input. Add a seed that has such a value."
            : "%s is set at %s. If the harness fixes that value, let the input choose it; if not, "
              "add a seed.",
        name, place);
    free(place);
    return cure;
}

static char *cure_for_result(const struct diagnosis *diagnosis, const struct source_test *test) {
    if (!test->origin)
        return xformat("If %s is a callback of the harness, let the input choose its result; if "
                       "not, add a seed.",
                       test->origin_name);
    uint32_t entry = id_map_find(&diagnosis->graph->entries, test->origin);
    if (entry == NO_NODE || is_opaque(routine_of(diagnosis->graph, entry)))
        return xformat("%s is library code, which the fuzzer cannot see into. If an input can "
                       "change its result, add a seed that does.",
                       test->origin_name);
    char *place = place_text(diagnosis, routine_of(diagnosis->graph, entry)->place);
    char *cure = xformat("See what decides the result of %s at %s, and add a seed or a call to the "
                         "harness that changes it.",
                         test->origin_name, place);
    free(place);
    return cure;
}

static char *cure_within(const struct diagnosis *diagnosis, const struct door *door, int chain) {
    struct branch branch = branch_of(diagnosis, door);
    if (!branch.test)
        return xstrdup(branch.side ? "Add a seed that causes it, if an input can."
                                   : "Add a seed that selects it, or have the harness ask for it.");
    bool wants_match = branch.side->wish == SP_WISH_EQUAL || branch.side->wish == SP_WISH_MATCH;
    if (branch.operands && wants_match && samples_look_like_checksums(branch.operands))
        return xstrdup("This looks like a checksum or a signature. Skip the test in the fuzzing "
                       "build, or have the harness compute it.");
    const struct operand_sample *token = branch.operands ? samples_token(branch.operands) : NULL;
    if (token) {
        char *text = sample_text(branch.operands, token);
        char *cure = xformat(
            varies(branch) || branch.operands->right_varies
                ? "A token is missing: add a seed that has %s here, or put it in a dictionary (-x)."
                : "No input changes the other string. Have the harness pass %s.",
            text);
        free(text);
        return cure;
    }
    if (branch.test->kind == SP_SUBJECT_RESULT)
        return cure_for_result(diagnosis, branch.test);
    char *cure = branch.test->origin ? cure_by_stores(diagnosis, door, branch, chain) : NULL;
    if (cure)
        return cure;
    if (varies(branch))
        return xstrdup("It varies with the input. Add a seed that has such a value.");
    return xformat("If the harness fixes %s, let the input choose it; if not, add a seed.",
                   branch.test->kind == SP_SUBJECT_PARAMETER ? "this argument" : "this value");
}

char *diagnosis_cure(const struct diagnosis *diagnosis, const struct door *door) {
    return cure_within(diagnosis, door, 0);
}
