/* Items are encoded one at a time, a line each: a tree for 50,000 variables would
 * take many times the memory of its text. */
#include "sp_engine/store/state_file.h"

#include "sp_base/alloc.h"
#include "sp_base/json.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>

#define LISTED_VALUES 64
#define GRAPHED_RANKS                                                                              \
    50 /* Beyond these, transitions would only swell the file, except an enum's. */

static json_t *real(double number) {
    return json_real(isfinite(number) ? number : 0);
}

static json_t *hex_id(uint64_t id) {
    return json_sprintf("%016" PRIx64, id);
}

static json_t *features_json(const struct features *f) {
    return json_pack("{si si si so so so so so so so sI sI so si}", "traces", (int)f->traces,
                     "nuniq", (int)f->nuniq, "nmod", (int)f->nmod, "tmisc", real(f->tmisc), "mvisc",
                     real(f->mvisc), "mvv", real(f->mvv), "avscr", real(f->avscr), "c", real(f->c),
                     "lsp", real(f->lsp), "seglen", real(f->seglen), "least", (json_int_t)f->least,
                     "greatest", (json_int_t)f->greatest, "mean_events", real(f->mean_events),
                     "objects", (int)f->max_objects);
}

static json_t *values_json(const struct verdict *verdict) {
    json_t *values = json_array();
    for (uint32_t i = 0; verdict->value_count <= LISTED_VALUES && i < verdict->value_count; i++)
        json_array_append_new(values, json_integer(verdict->values[i]));
    return values;
}

static json_t *enumerators_json(const struct variable *variable) {
    json_t *all = json_array();
    for (uint32_t i = 0; i < variable->enumerator_count; i++)
        json_array_append_new(all,
                              json_pack("{so sI}", "name", json_text(variable->enumerators[i].name),
                                        "value", (json_int_t)variable->enumerators[i].value));
    return all;
}

static json_t *stores_json(const struct catalog *catalog, const struct variable *variable) {
    json_t *all = json_array();
    for (uint32_t i = 0; i < variable->site_count && json_array_size(all) < LISTED_VALUES; i++) {
        const struct site *site = &catalog->sites[variable->sites[i]];
        json_t *store =
            json_pack("{so sI}", "file", json_text(site->file), "line", (json_int_t)site->line);
        bool listed = false;
        for (size_t k = 0; k < json_array_size(all) && !listed; k++)
            listed = json_equal(json_array_get(all, k), store);
        if (!listed)
            json_array_append(all, store);
        json_decref(store);
    }
    return all;
}

static json_t *transitions_json(const struct transition_list *list) {
    json_t *all = json_array();
    for (uint32_t i = 0; i < list->count; i++) {
        const struct transition *one = &list->items[i];
        json_array_append_new(all, json_pack("[oII]",
                                             one->is_start ? json_null() : json_integer(one->from),
                                             (json_int_t)one->to, (json_int_t)one->count));
    }
    return all;
}

static json_t *variable_json(const struct catalog *catalog, const struct variable *variable,
                             const struct verdict *verdict) {
    static const char *const kinds[] = {"local", "parameter", "global", "field"};
    return json_pack(
        "{so so sI so ss ss so ss sb so so so so so}", "name", json_text(variable->name), "file",
        json_text(variable->file), "line", (json_int_t)variable->line, "function",
        json_text(variable->function), "label", label_name(verdict->label), "reason",
        verdict->reason ? verdict->reason : "", "type", json_text(variable->type), "kind",
        kinds[variable->kind], "signed", variable->is_signed, "id", hex_id(variable->id),
        "features", features_json(&verdict->features), "values", values_json(verdict),
        "enumerators", enumerators_json(variable), "stores", stores_json(catalog, variable));
}

static json_t *feedback_json(const struct catalog *catalog, const struct feedback *feedback,
                             double share) {
    const struct feedback_identity *identity = &feedback->identity;
    const struct account *account = &feedback->account;
    json_t *names = json_array(), *ids = json_array();
    for (int i = 0; i < identity->plan.variable_count; i++) {
        json_array_append_new(ids, hex_id(identity->variables[i]));
        if (feedback->standing != STANDING_STALE)
            json_array_append_new(names,
                                  json_text(catalog->variables[feedback->variables[i]].name));
    }
    return json_pack(
        "{so ss so ss sb so so si sb so so si sI so sI sI sI sI sI sI sb}", "name",
        json_text(feedback->name), "kind", kind_numbered(identity->kind)->name, "variables", names,
        "status", feedback_status(feedback), "annotation", feedback_is_annotated(feedback), "id",
        hex_id(feedback->id), "variable_ids", ids, "history", identity->plan.depth, "minimise",
        identity->plan.minimise, "prior", real(feedback->prior), "share", real(share), "cells",
        (int)pool_count(feedback->pool), "executions", (json_int_t)account->executions, "seconds",
        real((double)account->spent_ns / 1e9), "advances", (json_int_t)account->advances,
        "generations", (json_int_t)account->generation, "edges_paid",
        (json_int_t)account->edges_paid, "crashes_paid", (json_int_t)account->crashes_paid, "bytes",
        (json_int_t)pool_bytes(feedback->pool), "from_peers", (json_int_t)account->from_peers,
        "elsewhere", feedback->elsewhere);
}

/* Takes the item. `*count` is the number already in the list. */
static void put_item(FILE *text, size_t *count, json_t *item) {
    fputs((*count)++ ? ",\n  " : "\n  ", text);
    json_dumpf(must(item), text, JSON_REAL_PRECISION(6));
    json_decref(item);
}

/* Those without a score are ranked after all others, in the catalog's order. */
static void put_variables(FILE *text, const struct state_view *view) {
    const struct plan *plan = planner_current(view->planner);
    const struct catalog *catalog = planner_catalog(view->planner);
    size_t count = 0;
    uint32_t last_rank = 0;
    for (uint32_t v = 0; plan->verdicts && v < catalog->variable_count; v++)
        last_rank = MAX(last_rank, plan->ranking->profiles[v].rank);
    for (uint32_t v = 0; plan->verdicts && v < catalog->variable_count; v++) {
        if (plan->verdicts[v].label == LABEL_UNSEEN)
            continue;
        const struct profile *profile = &plan->ranking->profiles[v];
        json_t *item = must(variable_json(catalog, &catalog->variables[v], &plan->verdicts[v]));
        json_object_set_new(item, "rank",
                            json_integer(profile->rank ? profile->rank : ++last_rank));
        json_object_set_new(item, "score", real(profile->score));
        json_object_set_new(item, "role", json_string(profile_role(profile)));
        json_object_set_new(item, "tests", json_integer(catalog->variables[v].tests));
        json_object_set_new(item, "constants", json_integer(catalog->variables[v].constants));
        if (plan->verdicts[v].label == LABEL_ENUM ||
            (profile->rank && profile->rank <= GRAPHED_RANKS))
            json_object_set_new(
                item, "transitions",
                transitions_json(summaries_transitions(plan->ranking->summaries, v)));
        put_item(text, &count, item);
    }
}

static void put_feedbacks(FILE *text, const struct state_view *view) {
    double state_share = feedbacks_share(view->feedbacks, view->now_ns);
    size_t count = 0;
    for (size_t i = 0; i < feedbacks_count(view->feedbacks); i++) {
        const struct feedback *feedback = feedbacks_get(view->feedbacks, i);
        if (feedback_has_record(feedback))
            put_item(text, &count,
                     feedback_json(planner_catalog(view->planner), feedback,
                                   arm_share(&feedback->arm, view->now_ns) / state_share));
    }
}

static void put_timeline(FILE *text, const struct timeline *timeline) {
    for (size_t count = 0; count < timeline->count;) {
        const struct moment *moment = &timeline->moments[count];
        put_item(text, &count,
                 json_pack("{so sI sI so}", "seconds", real((double)moment->run_ms / 1e3), "edges",
                           (json_int_t)moment->edges, "cells", (json_int_t)moment->cells,
                           "state_share", real(moment->state_share)));
    }
}

void state_file_write(struct output *output, const struct state_view *view) {
    char *data = NULL;
    size_t size = 0;
    FILE *text = must(open_memstream(&data, &size));
    fprintf(text,
            "{\"format\": %d, \"epoch\": %u, \"rules\": \"%s\", \"variables_in_target\": %u,\n",
            STATE_FILE_FORMAT, planner_epoch(view->planner),
            view->options->rules == RULES_PAPER ? "paper" : "default",
            planner_catalog(view->planner)->variable_count);
    fputs(" \"variables\": [", text);
    put_variables(text, view);
    fputs("],\n \"feedbacks\": [", text);
    put_feedbacks(text, view);
    fputs("],\n \"timeline\": [", text);
    put_timeline(text, view->timeline);
    fputs("]}\n", text);
    must(fclose(text) == 0 ? data : NULL);
    output_write(output, STATE_FILE_NAME, (struct bytes){(const uint8_t *)data, size});
    free(data);
}
