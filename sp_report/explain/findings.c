#include "sp_report/explain/readers.h"

#include "sp_base/alloc.h"
#include "sp_base/escape.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>

#define AMOUNT_LIMIT 1e15

void *register_find(const struct register_of *all, const char *key) {
    const json_t *index = json_object_get(all->indices, key);
    return index ? all->items[json_integer_value(index)] : NULL;
}

void *register_add(struct register_of *all, const char *key, void *item) {
    if (key) {
        all->indices = all->indices ? all->indices : must(json_object());
        json_object_set_new_nocheck(all->indices, key, json_integer((json_int_t)all->count));
    }
    all->items = grow(all->items, &all->capacity, all->count + 1, sizeof(void *));
    return all->items[all->count++] = item;
}

static void register_free(struct register_of *all) {
    for (size_t i = 0; i < all->count; i++)
        free(all->items[i]);
    free(all->items);
    json_decref(all->indices);
}

const char *own_line(struct findings *findings, char *text) {
    char *line = escape_to_utf8(text);
    free(text);
    for (char *at = line; (at = strpbrk(at, "\n\t"));)
        *at = '?';
    return register_add(&findings->owned, NULL, line);
}

static const char *member_text(const json_t *object, const char *key) {
    const char *text = json_string_value(json_object_get(object, key));
    return text ? text : "";
}

const char *member_line(struct findings *findings, const json_t *object, const char *key) {
    return own_line(findings, xstrdup(member_text(object, key)));
}

double member_amount(const json_t *object, const char *key) {
    return fmin(fmax(json_number_value(json_object_get(object, key)), 0), AMOUNT_LIMIT);
}

char *member_place(const json_t *object) {
    return xformat("%s:%.0f", member_text(object, "file"), member_amount(object, "line"));
}

void findings_free(struct findings *findings) {
    for (size_t i = 0; i < findings->variables.count; i++) {
        struct found_variable *variable = findings->variables.items[i];
        for (size_t k = 0; k < variable->sighting_count; k++)
            free(variable->sightings[k].input);
        free(variable->sightings);
        free(variable->transitions.items);
    }
    for (size_t i = 0; i < findings->feedbacks.count; i++)
        free(((struct found_feedback *)findings->feedbacks.items[i])->map.items);
    struct register_of *registers[] = {&findings->instances, &findings->variables,
                                       &findings->feedbacks, &findings->crash_groups,
                                       &findings->problems,  &findings->owned};
    for (size_t i = 0; i < ARRAY_LEN(registers); i++)
        register_free(registers[i]);
    free(findings);
}

double feedback_worth(const struct found_feedback *feedback) {
    return 1000 * feedback->crashes_paid + feedback->edges_paid +
           feedback->seconds / (1 + feedback->seconds);
}

const char *enumerator_name(const struct found_variable *variable, int64_t value) {
    for (size_t i = 0; i < variable->enumerator_count; i++)
        if (variable->enumerators[i].value == value)
            return variable->enumerators[i].name;
    return NULL;
}

struct numeral numeral_of(const struct found_variable *variable, int64_t value) {
    struct numeral numeral;
    snprintf(numeral.text, sizeof numeral.text, variable->is_signed ? "%" PRId64 : "%" PRIu64,
             value);
    return numeral;
}

/* Where the value is, or belongs. */
static size_t place_of_value(const struct found_variable *variable, int64_t value) {
    uint64_t bias = (uint64_t)variable->is_signed << 63;
    size_t low = 0, high = variable->sighting_count;
    while (low < high) {
        size_t middle = (low + high) / 2;
        if (((uint64_t)variable->sightings[middle].value ^ bias) < ((uint64_t)value ^ bias))
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

const struct sighting *find_sighting(const struct found_variable *variable, int64_t value) {
    size_t at = place_of_value(variable, value);
    bool found = at < variable->sighting_count && variable->sightings[at].value == value;
    return found ? &variable->sightings[at] : NULL;
}

/* Returns NULL if the list is full and the value lies within its range. */
static struct sighting *make_sighting(struct found_variable *variable, int64_t value) {
    size_t at = place_of_value(variable, value), count = variable->sighting_count;
    if (at < count && variable->sightings[at].value == value)
        return &variable->sightings[at];
    if (count == SIGHTING_LIMIT) {
        variable->has_more_values = true;
        if (at > 0 && at < count)
            return NULL;
        struct sighting *end = &variable->sightings[MIN(at, count - 1)];
        free(end->input);
        end->input = NULL;
        end->value = value;
        return end;
    }
    variable->sightings = grow(variable->sightings, &variable->sighting_capacity,
                               ++variable->sighting_count, sizeof(struct sighting));
    memmove(variable->sightings + at + 1, variable->sightings + at,
            (count - at) * sizeof(struct sighting));
    variable->sightings[at] = (struct sighting){.value = value};
    return &variable->sightings[at];
}

void sight_value(struct findings *findings, struct found_variable *variable, int64_t value,
                 struct bytes input) {
    struct sighting *sighting = make_sighting(variable, value);
    if (!sighting || !input.size || (sighting->input && sighting->input_size <= input.size))
        return;
    free(sighting->input);
    sighting->input_size = input.size;
    sighting->input = xmemdup(
        input.data, findings->whole_inputs ? input.size : MIN(input.size, SESSION_PREVIEW_BYTES));
}
