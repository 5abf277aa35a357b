#include "sp_report/explain/machine.h"

#include "sp_base/alloc.h"

#include <ctype.h>
#include <inttypes.h>

/* Up to an underscore, and leaving every name something that is no number. */
static size_t common_prefix(const struct found_variable *variable) {
    if (variable->enumerator_count < 2)
        return 0;
    const char *first = variable->enumerators[0].name;
    size_t length = 0;
    for (size_t end = 1; first[end - 1]; end++) {
        bool leaves_words = first[end - 1] == '_';
        for (size_t i = 0; i < variable->enumerator_count; i++) {
            const char *name = variable->enumerators[i].name;
            if (name[end - 1] != first[end - 1])
                return length;
            leaves_words &= isalpha((unsigned char)name[end]) != 0;
        }
        length = leaves_words ? end : length;
    }
    return length;
}

/* Specifications give the codes of commands, and flags, in hexadecimal. */
static char *name_of(const struct machine *machine, int64_t value) {
    const struct found_variable *variable = machine->variable;
    const char *name = enumerator_name(variable, value);
    if (name)
        return xstrdup(name + strlen(machine->prefix));
    if (value > 9 && (variable->acceptance || variable_has_label(variable, LABEL_FLAGS)))
        return xformat("0x%" PRIx64, value);
    return xstrdup(numeral_of(variable, value).text);
}

static void list_unreached(struct machine *machine) {
    const struct found_variable *variable = machine->variable;
    for (size_t i = 0; i < variable->enumerator_count; i++) {
        const struct value_name *one = &variable->enumerators[i];
        bool is_alias = enumerator_name(variable, one->value) != one->name;
        if (is_alias || find_sighting(variable, one->value))
            continue;
        if (one->value == 0 && !variable->is_local)
            machine->unstored = one->name + strlen(machine->prefix);
        else
            names_add(&machine->unreached, name_of(machine, one->value));
    }
}

static bool find_state(const struct machine *machine, int64_t value, size_t *index) {
    for (*index = 0; *index < machine->states.count; ++*index)
        if (machine->sightings[*index]->value == value)
            return true;
    return false;
}

static void list_steps(struct machine *machine, const struct links *links) {
    machine->steps = xcalloc(links->count, sizeof *machine->steps);
    for (size_t i = 0; i < links->count; i++) {
        struct step step = {.from = MACHINE_START, .link = &links->items[i]};
        if (find_state(machine, step.link->second, &step.to) &&
            (step.link->is_start || find_state(machine, step.link->first, &step.from)) &&
            step.from != step.to) {
            machine->steps[machine->step_count++] = step;
            machine->start_count += step.link->is_start;
        }
    }
}

static bool is_more_usual(const struct link *a, const struct link *b) {
    return a->count != b->count ? a->count > b->count : a->input_size < b->input_size;
}

/* Grows a tree from the start, always by the most usual step to a state that it lacks. */
static void mark_ways_in(struct machine *machine) {
    bool joined[MACHINE_START + 1] = {[MACHINE_START] = true};
    for (;;) {
        struct step *best = NULL;
        for (struct step *step = machine->steps; step < machine->steps + machine->step_count;
             step++)
            if (joined[step->from] && !joined[step->to] &&
                (!best || is_more_usual(step->link, best->link)))
                best = step;
        if (!best)
            return;
        best->is_way_in = joined[best->to] = true;
    }
}

struct machine machine_of(const struct found_variable *variable) {
    size_t prefix = common_prefix(variable);
    struct machine machine = {
        variable, xformat("%.*s", (int)prefix, prefix ? variable->enumerators[0].name : ""),
        .step_count = 0};
    bool by_success = variable->successions.count;
    for (size_t i = 0; i < variable->sighting_count; i++) {
        const struct sighting *sighting = &variable->sightings[i];
        if (by_success && !sighting->is_accepted)
            continue;
        machine.sightings[machine.states.count] = sighting;
        names_add(&machine.states, name_of(&machine, sighting->value));
    }
    list_unreached(&machine);
    list_steps(&machine, by_success ? &variable->successions : &variable->transitions);
    mark_ways_in(&machine);
    return machine;
}

void machine_free(struct machine *machine) {
    free(machine->prefix);
    names_free(&machine->states);
    names_free(&machine->unreached);
    free(machine->steps);
}
