/* sp_state.json, and plot_data for instances that leave none. */
#include "sp_report/explain/readers.h"

#include "sp_base/alloc.h"
#include "sp_engine/store/state_file.h"
#include "sp_report/triage/summary.h"

#include <math.h>
#include <stdio.h>

#define ENUMERATOR_LIMIT 4096
#define LISTED_STORES 64
#define PLOT_COLUMNS 13

static const char *id_of(const json_t *id) {
    return json_is_string(id) ? json_string_value(id) : "";
}

static void read_stores(struct findings *findings, struct found_variable *variable,
                        const json_t *stores) {
    variable->store_count = MIN(json_array_size(stores), LISTED_STORES);
    variable->stores =
        register_add(&findings->owned, NULL, xcalloc(variable->store_count, sizeof(struct place)));
    for (size_t i = 0; i < variable->store_count; i++)
        variable->stores[i] = member_place(findings, json_array_get(stores, i));
}

static void read_transitions(struct links *links, const json_t *transitions) {
    size_t index;
    const json_t *item;
    json_array_foreach(transitions, index, item) {
        const json_t *from = json_array_get(item, 0);
        links_add(links, (struct link){json_integer_value(from),
                                       json_integer_value(json_array_get(item, 1)), SIZE_MAX,
                                       (uint32_t)json_integer_value(json_array_get(item, 2)),
                                       .is_start = !json_is_integer(from)});
    }
    if (index)
        links_merge(links);
}

static struct found_variable *add_variable(struct findings *findings, const char *id,
                                           const json_t *item) {
    struct found_variable *variable =
        register_add(&findings->variables, id, xcalloc(1, sizeof *variable));
    const json_t *enumerators = json_object_get(item, "enumerators");
    *variable = (struct found_variable){
        .name = member_line(findings, item, "name"),
        .place = member_place(findings, item),
        .type = member_line(findings, item, "type"),
        .is_local = text_is(item, "kind", "local") || text_is(item, "kind", "parameter"),
        .is_signed = json_is_true(json_object_get(item, "signed")),
        .enumerator_count = MIN(json_array_size(enumerators), ENUMERATOR_LIMIT),
    };
    const char *function = text_of(item, "function");
    variable->title = !variable->is_local || !*function
                          ? variable->name
                          : own_line(findings, xformat("%s in %s%s", variable->name, function,
                                                       strchr(function, '(') ? "" : "()"));
    read_stores(findings, variable, json_object_get(item, "stores"));
    variable->enumerators = register_add(
        &findings->owned, NULL, xcalloc(variable->enumerator_count, sizeof(struct value_name)));
    for (size_t i = 0; i < variable->enumerator_count; i++) {
        const json_t *one = json_array_get(enumerators, i);
        variable->enumerators[i] = (struct value_name){
            member_line(findings, one, "name"), json_integer_value(json_object_get(one, "value"))};
    }
    return variable;
}

/* The label and the rank are those of the instance with the most traces. */
static void merge_variable(struct findings *findings, const json_t *item) {
    const char *id = id_of(json_object_get(item, "id"));
    struct found_variable *variable = register_find(&findings->variables, id);
    variable = variable ? variable : add_variable(findings, id, item);
    const json_t *features = json_object_get(item, "features");
    if (!variable->label || member_amount(features, "traces") > variable->traces) {
        variable->traces = member_amount(features, "traces");
        variable->label = member_line(findings, item, "label");
        variable->reason = member_line(findings, item, "reason");
        variable->role = member_line(findings, item, "role");
        variable->rank = member_amount(item, "rank");
        variable->score = member_amount(item, "score");
    }
    variable->objects = fmax(variable->objects, member_amount(features, "objects"));
    read_transitions(&variable->transitions, json_object_get(item, "transitions"));
    if (member_amount(features, "traces") == 0)
        return;
    const json_t *values = json_object_get(item, "values");
    variable->has_more_values |= member_amount(features, "nuniq") > (double)json_array_size(values);
    const json_t *ends[] = {json_object_get(features, "least"),
                            json_object_get(features, "greatest")};
    for (size_t i = 0; i < ARRAY_LEN(ends) + json_array_size(values); i++) {
        const json_t *value =
            i < ARRAY_LEN(ends) ? ends[i] : json_array_get(values, i - ARRAY_LEN(ends));
        if (json_is_integer(value))
            sight_value(findings, variable, json_integer_value(value), (struct bytes){0}, false);
    }
}

/* Near enough, for a feedback that the checkpoint lacks. */
static struct sp_plan plan_of(const json_t *item, enum kind_number kind, size_t variable_count) {
    struct sp_plan plan = {
        .variable_count = MIN(variable_count, SP_CELL_DIMENSIONS),
        .depth = (uint8_t)fmin(member_amount(item, "history"), SP_HISTORY_LIMIT),
        .minimise = json_is_true(json_object_get(item, "minimise")),
    };
    if (kind < FEEDBACK_KINDS)
        plan.kind = kind_numbered(kind)->plan;
    /* Machines that share a history are joined by a plus, and a command and its status are not. */
    if (plan.depth && variable_count == 2 && !strstr(text_of(item, "name"), " + "))
        plan.kind = SP_PLAN_ACCEPTED;
    return plan;
}

/* Cost and pay add up. Instances exchange cells, so the largest pool speaks for all. */
static void merge_feedback(struct findings *findings, const json_t *item) {
    const char *id = id_of(json_object_get(item, "id"));
    const json_t *variable_ids = json_object_get(item, "variable_ids");
    struct found_feedback *feedback = register_find(&findings->feedbacks, id);
    if (!feedback) {
        feedback = register_add(&findings->feedbacks, id, xcalloc(1, sizeof *feedback));
        feedback->name = member_line(findings, item, "name");
        feedback->is_annotation = json_is_true(json_object_get(item, "annotation"));
        const char *kind = id_of(json_object_get(item, "kind"));
        feedback->kind = kind_named(kind, strlen(kind));
        feedback->plan = plan_of(item, feedback->kind, json_array_size(variable_ids));
    }
    for (int i = 0; i < feedback->plan.variable_count; i++)
        if (!feedback->variables[i])
            feedback->variables[i] =
                register_find(&findings->variables, id_of(json_array_get(variable_ids, i)));
    if (!feedback->status || member_amount(item, "cells") > feedback->cells) {
        feedback->cells = member_amount(item, "cells");
        feedback->status = member_line(findings, item, "status");
    }
    feedback->seconds += member_amount(item, "seconds");
    feedback->executions += member_amount(item, "executions");
    feedback->edges_paid += member_amount(item, "edges_paid");
    feedback->crashes_paid += member_amount(item, "crashes_paid");
}

static void read_course(struct findings *findings, struct instance *instance,
                        const json_t *timeline) {
    instance->course_length = MIN(json_array_size(timeline), TIMELINE_LIMIT);
    instance->course = register_add(&findings->owned, NULL,
                                    xcalloc(instance->course_length, sizeof *instance->course));
    for (size_t i = 0; i < instance->course_length; i++) {
        const json_t *moment = json_array_get(timeline, i);
        instance->course[i] = (struct course_point){
            member_amount(moment, "seconds"), member_amount(moment, "edges"),
            member_amount(moment, "cells"), fmin(member_amount(moment, "state_share"), 1)};
    }
}

const char *read_state(struct findings *findings, struct instance *instance, const char *dir,
                       struct bytes content) {
    (void)dir;
    json_t *root = json_loadb((const char *)content.data, content.size, 0, NULL);
    double format = member_amount(root, "format");
    if (format != STATE_FILE_FORMAT) {
        json_decref(root);
        return format > STATE_FILE_FORMAT ? "its format is that of a later version of afl-sp"
                                          : "it is damaged";
    }
    size_t index;
    const json_t *item;
    json_array_foreach(json_object_get(root, "variables"), index, item) {
        merge_variable(findings, item);
    }
    json_array_foreach(json_object_get(root, "feedbacks"), index, item) {
        merge_feedback(findings, item);
    }
    read_course(findings, instance, json_object_get(root, "timeline"));
    instance->infers = true;
    instance->epoch = member_amount(root, "epoch");
    json_decref(root);
    return NULL;
}

/* AFL++'s columns: the time comes first and the edges last. */
static bool parse_plot_row(const char *row, struct moment *moment) {
    const char *column = row;
    for (int i = 1; column && i < PLOT_COLUMNS; i++)
        column = strchr(column + 1, ',');
    if (!column || *row < '0' || *row > '9')
        return false;
    *moment = (struct moment){.run_ms = (uint32_t)strtoull(row, NULL, 10) * UINT64_C(1000),
                              .edges = (uint32_t)strtoull(column + 1, NULL, 10)};
    return true;
}

const char *read_plot(struct findings *findings, struct instance *instance, const char *dir,
                      struct bytes content) {
    (void)dir;
    char *text = must(strndup((const char *)content.data, content.size));
    struct timeline timeline = {0};
    for (char *row = text, *end; (end = strchr(row, '\n')); row = end + 1) {
        struct moment moment;
        *end = '\0';
        if (parse_plot_row(row, &moment))
            timeline_add(&timeline, moment);
    }
    free(text);
    instance->course_length = timeline.count;
    instance->course =
        register_add(&findings->owned, NULL, xcalloc(timeline.count, sizeof *instance->course));
    for (size_t i = 0; i < timeline.count; i++)
        instance->course[i] =
            (struct course_point){.seconds = (double)timeline.moments[i].run_ms / 1000,
                                  .edges = (double)timeline.moments[i].edges};
    return NULL;
}
