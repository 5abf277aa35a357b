#include "sp_report/explain/readers.h"

#include "sp_base/alloc.h"
#include "sp_base/escape.h"
#include "sp_report/triage/summary.h"

#include <fnmatch.h>
#include <inttypes.h>
#include <limits.h>
#include <math.h>
#include <stdio.h>

#define AMOUNT_LIMIT 1e15
#define LINK_LIMIT 65536
#define FOLDER_LIMIT 8 /* In a path as it is shown. */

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
    char *line = escape_to_line(text);
    free(text);
    return register_add(&findings->owned, NULL, line);
}

const char *member_line(struct findings *findings, const json_t *object, const char *key) {
    return own_line(findings, xstrdup(text_of(object, key)));
}

double member_amount(const json_t *object, const char *key) {
    return fmin(fmax(json_number_value(json_object_get(object, key)), 0), AMOUNT_LIMIT);
}

/* The end of a path that has one more folder than `end`, or NULL if there is no more. */
static const char *longer_end(const char *path, const char *end) {
    if (end == path || (end == path + 1 && *path == '/'))
        return NULL;
    const char *slash = memrchr(path, '/', (size_t)(end - 1 - path));
    return slash ? slash + 1 : path;
}

struct place member_place(struct findings *findings, const json_t *object) {
    char *text = xformat("%.*s", PATH_MAX, text_of(object, "file"));
    const char *file = register_find(&findings->paths, text);
    if (!file) {
        file = register_add(&findings->paths, text, xstrdup(own_line(findings, xstrdup(text))));
        findings->path_ends = findings->path_ends ? findings->path_ends : must(json_object());
        const char *end = basename(file);
        for (int i = 0; end && i < FOLDER_LIMIT; i++, end = longer_end(file, end))
            json_object_set_new_nocheck(findings->path_ends, end,
                                        json_integer(number_of(findings->path_ends, end) + 1));
    }
    free(text);
    return (struct place){file, (uint32_t)fmin(member_amount(object, "line"), UINT32_MAX)};
}

const char *place_file(const struct findings *findings, struct place place) {
    const char *end = basename(place.file);
    for (const char *longer;
         number_of(findings->path_ends, end) > 1 && (longer = longer_end(place.file, end));)
        end = longer;
    return end;
}

static int by_values(const void *left, const void *right) {
    const struct link *a = left, *b = right;
    if (a->is_start != b->is_start)
        return b->is_start - a->is_start;
    return a->first != b->first ? ORDER(a->first, b->first) : ORDER(a->second, b->second);
}

void links_add(struct links *links, struct link link) {
    if (links->count == LINK_LIMIT)
        return;
    links->items = grow(links->items, &links->capacity, links->count + 1, sizeof link);
    links->items[links->count++] = link;
}

void links_merge(struct links *links) {
    if (!links->count)
        return;
    qsort(links->items, links->count, sizeof *links->items, by_values);
    struct link *last = links->items;
    for (const struct link *link = last + 1; link < links->items + links->count; link++) {
        if (by_values(link, last)) {
            *++last = *link;
        } else {
            last->input_size = MIN(last->input_size, link->input_size);
            last->count += link->count;
        }
    }
    links->count = (size_t)(last - links->items) + 1;
}

void findings_free(struct findings *findings) {
    for (size_t i = 0; i < findings->variables.count; i++) {
        struct found_variable *variable = findings->variables.items[i];
        for (size_t k = 0; k < variable->sighting_count; k++)
            free(variable->sightings[k].input);
        free(variable->sightings);
        free(variable->transitions.items);
        free(variable->successions.items);
    }
    for (size_t i = 0; i < findings->feedbacks.count; i++)
        free(((struct found_feedback *)findings->feedbacks.items[i])->map.items);
    struct register_of *registers[] = {
        &findings->instances, &findings->variables, &findings->feedbacks, &findings->crash_groups,
        &findings->problems,  &findings->paths,     &findings->owned};
    for (size_t i = 0; i < ARRAY_LEN(registers); i++)
        register_free(registers[i]);
    json_decref(findings->path_ends);
    names_free(&findings->dirs);
    free(findings);
}

double feedback_worth(const struct found_feedback *feedback) {
    return 1000 * feedback->crashes_paid + feedback->edges_paid +
           feedback->seconds / (1 + feedback->seconds);
}

bool variable_matches(const struct found_variable *variable, const char *pattern) {
    /* The brackets of an array element's name are no pattern. */
    return !pattern || strcmp(pattern, variable->name) == 0 ||
           strcmp(pattern, variable->title) == 0 || fnmatch(pattern, variable->name, 0) == 0 ||
           (strstr(pattern, " in ") && fnmatch(pattern, variable->title, 0) == 0);
}

bool feedback_matches(const struct found_feedback *feedback, const char *pattern) {
    bool matches = !pattern;
    for (int i = 0; i < SP_CELL_DIMENSIONS; i++)
        matches |= feedback->variables[i] && variable_matches(feedback->variables[i], pattern);
    return matches;
}

bool variable_has_label(const struct found_variable *variable, enum label label) {
    return strcmp(variable->label, label_name(label)) == 0;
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
        *end = (struct sighting){.value = value};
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
                 struct bytes input, bool is_accepted) {
    struct sighting *sighting = make_sighting(variable, value);
    if (!sighting || !input.size || is_accepted < sighting->is_accepted ||
        (is_accepted == sighting->is_accepted && sighting->input &&
         sighting->input_size <= input.size))
        return;
    sighting->is_accepted = is_accepted;
    free(sighting->input);
    sighting->input_size = input.size;
    sighting->input =
        xmemdup(input.data, findings->whole_inputs ? input.size : MIN(input.size, KEPT_BYTES));
}
