#include "sp_report/explain/readers.h"

#include "sp_base/alloc.h"
#include "sp_base/files.h"
#include "sp_engine/output/disk.h"
#include "sp_engine/output/stats.h"
#include "sp_engine/store/checkpoint.h"
#include "sp_engine/store/state_file.h"

#include <errno.h>
#include <math.h>

static void complain(struct findings *findings, const char *path, const char *problem) {
    if (problem)
        register_add(&findings->problems, NULL,
                     xstrdup(own_line(findings, xformat("'%s' is left out: %s.", path, problem))));
}

static void read_file(struct findings *findings, struct instance *instance, const char *dir,
                      const char *name, file_reader *reader) {
    char *path = xformat("%s/%s", dir, name);
    size_t size;
    uint8_t *content = file_read(path, REPORT_FILE_LIMIT, &size, NULL);
    if (content)
        complain(findings, path, reader(findings, instance, dir, (struct bytes){content, size}));
    else if (errno != ENOENT)
        complain(findings, path, errno == EFBIG ? "it is larger than 128 MiB" : strerror(errno));
    free(content);
    free(path);
}

static double count_saved(const char *dir, const char *shelf) {
    char *path = xformat("%s/%s", dir, shelf);
    struct names names = {0};
    double count = 0;
    if (dir_list(path, &names))
        for (size_t i = 0; i < names.count; i++)
            count += strncmp(names.items[i], "id", 2) == 0;
    names_free(&names);
    free(path);
    return count;
}

static void load_instance(struct findings *findings, const char *dir) {
    struct instance *instance =
        register_add(&findings->instances, NULL, xcalloc(1, sizeof *instance));
    struct totals totals;
    stats_load(dir, &totals);
    const char *slash = strrchr(dir, '/');
    *instance = (struct instance){
        .name = own_line(findings, xstrdup(slash && slash[1] ? slash + 1 : dir)),
        .seconds = (double)totals.run_ms / 1000,
        .executions = (double)totals.executions,
        .queue_size = count_saved(dir, "queue"),
        .crashes = count_saved(dir, "crashes"),
    };
    read_file(findings, instance, dir, STATE_FILE_NAME, read_state);
    if (!instance->course_length)
        read_file(findings, instance, dir, "plot_data", read_plot);
    read_file(findings, instance, dir, "triage/summary.json", read_crash_groups);
}

static bool is_instance(const char *dir) {
    return disk_has(dir, "fuzzer_stats") || disk_has(dir, STATE_FILE_NAME);
}

void find_instances(const char *dir, struct names *paths) {
    if (is_instance(dir)) {
        names_add(paths, xstrdup(dir));
        return;
    }
    struct names names = {0};
    dir_list(dir, &names);
    for (size_t i = 0; i < names.count; i++) {
        char *path = xformat("%s%s%s", dir, dir[strlen(dir) - 1] == '/' ? "" : "/", names.items[i]);
        if (is_instance(path))
            names_add(paths, path);
        else
            free(path);
    }
    names_free(&names);
}

static int descending(double a, double b, const char *a_name, const char *b_name) {
    return a != b ? (a < b) - (a > b) : strcmp(a_name, b_name);
}

static int by_feedback_worth(const void *left, const void *right) {
    const struct found_feedback *a = *(void *const *)left, *b = *(void *const *)right;
    return descending(feedback_worth(a), feedback_worth(b), a->name, b->name);
}

/* In a folder that is older than ranks, all are 0. */
static int by_rank(const void *left, const void *right) {
    const struct found_variable *a = *(void *const *)left, *b = *(void *const *)right;
    return a->rank != b->rank ? ORDER(a->rank, b->rank)
                              : descending(a->worth, b->worth, a->name, b->name);
}

static int by_crash_count(const void *left, const void *right) {
    const struct crash_group *a = *(void *const *)left, *b = *(void *const *)right;
    return descending(a->crashes, b->crashes, a->title, b->title);
}

static void sort_items(void **items, size_t count, int (*order)(const void *, const void *)) {
    if (count)
        qsort(items, count, sizeof(void *), order);
}

static bool shows_a_pair(const struct found_feedback *feedback) {
    return feedback->plan.variable_count == 2 && !feedback->plan.depth && feedback->variables[0] &&
           feedback->variables[1] && feedback->cells > 1;
}

static bool same_pair(const struct found_feedback *a, const struct found_feedback *b) {
    return (a->variables[0] == b->variables[0] && a->variables[1] == b->variables[1]) ||
           (a->variables[0] == b->variables[1] && a->variables[1] == b->variables[0]);
}

/* The worthiest pairs, each by the feedback that has the most cells for it. */
static void choose_maps(const struct register_of *feedbacks, size_t limit) {
    void **ranked = xmemdup(feedbacks->items, feedbacks->count * sizeof(void *));
    sort_items(ranked, feedbacks->count, by_feedback_worth);
    size_t chosen = 0; /* They gather at the front. */
    for (size_t i = 0; i < feedbacks->count; i++) {
        struct found_feedback *feedback = ranked[i];
        if (!shows_a_pair(feedback))
            continue;
        size_t at = 0;
        while (at < chosen && !same_pair(ranked[at], feedback))
            at++;
        if (at == chosen && chosen < limit)
            ranked[chosen++] = feedback;
        else if (at < chosen && feedback->cells > ((struct found_feedback *)ranked[at])->cells)
            ranked[at] = feedback;
    }
    for (size_t i = 0; i < chosen; i++)
        ((struct found_feedback *)ranked[i])->is_mapped = true;
    free(ranked);
}

/* Of the guesses at which variable tells that a command succeeded, the scheduler has given the
 * most time to the best. Below the first rank, that is too often a wrong one. */
static void choose_acceptances(const struct register_of *feedbacks) {
    for (size_t i = 0; i < feedbacks->count; i++) {
        const struct found_feedback *feedback = feedbacks->items[i];
        struct found_variable *command = feedback->variables[0];
        if (feedback->plan.kind != SP_PLAN_ACCEPTED || !command || !feedback->variables[1] ||
            strcmp(command->role, "command") != 0 || command->rank != 1 ||
            command->enumerator_count)
            continue;
        if (!command->acceptance || feedback->seconds > command->acceptance->seconds)
            command->acceptance = feedback;
    }
}

static void put_best_first(struct findings *findings) {
    for (size_t i = 0; i < findings->feedbacks.count; i++) {
        const struct found_feedback *feedback = findings->feedbacks.items[i];
        for (int k = 0; k < SP_CELL_DIMENSIONS; k++)
            if (feedback->variables[k])
                feedback->variables[k]->worth =
                    fmax(feedback->variables[k]->worth, feedback_worth(feedback));
    }
    sort_items(findings->feedbacks.items, findings->feedbacks.count, by_feedback_worth);
    sort_items(findings->variables.items, findings->variables.count, by_rank);
    sort_items(findings->crash_groups.items, findings->crash_groups.count, by_crash_count);
}

struct findings *findings_load(const char *dir, const struct findings_request *request) {
    struct findings *findings = xcalloc(1, sizeof *findings);
    findings->whole_inputs = request->whole_inputs;
    find_instances(dir, &findings->dirs);
    const struct names paths = findings->dirs;
    for (size_t i = 0; i < paths.count; i++)
        load_instance(findings, paths.items[i]);
    choose_acceptances(&findings->feedbacks);
    choose_maps(&findings->feedbacks, request->map_limit);
    for (size_t i = 0; i < paths.count; i++) {
        char *path = xformat("%s/" CHECKPOINT_NAME, paths.items[i]);
        complain(findings, path, read_checkpoint(findings, path));
        free(path);
    }
    put_best_first(findings);
    return findings;
}
