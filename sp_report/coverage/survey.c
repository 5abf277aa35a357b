#include "sp_report/coverage/survey.h"

#include "sp_base/alloc.h"
#include "sp_engine/store/coverage_file.h"
#include "sp_report/coverage/diagnosis.h"
#include "sp_report/coverage/tally.h"

#include <inttypes.h>

#define NAMED_FUNCTIONS 3
/* afl-fuzz may replace the two files between our reading one and the other. */
#define READ_ATTEMPTS 2

static void remark(struct survey *survey, char *text) {
    names_add(&survey->remarks, xstrdup(survey_own(survey, text)));
}

/* An entry that several instances hold counts once, as a node takes the greatest of its tallies. */
static void unite(struct coverage_record *sum, const struct coverage_record *other) {
    sum->tallies =
        xrealloc(sum->tallies, sum->tally_count + other->tally_count + 1, sizeof *sum->tallies);
    memcpy(sum->tallies + sum->tally_count, other->tallies,
           other->tally_count * sizeof *sum->tallies);
    sum->tally_count += other->tally_count;
    sum->is_of_earlier_run |= other->is_of_earlier_run;
    sum->entries_left = MAX(sum->entries_left, other->entries_left);
    for (size_t i = 0; i < other->operands.count; i++) {
        const struct operand_record *theirs = &other->operands.records[i];
        struct operand_record *ours = operands_place(&sum->operands, theirs->place);
        if (ours && theirs->count > ours->count)
            *ours = *theirs;
    }
}

static const char *read_first(const char *dir, struct coverage_record *record,
                              struct graph **graph) {
    const char *problem = NULL;
    for (int attempt = 0; attempt < READ_ATTEMPTS && !*graph; attempt++) {
        coverage_record_free(record);
        problem = coverage_file_read(dir, record);
        problem = problem ? problem : source_file_read(dir, record->source_hash, graph);
    }
    return problem;
}

/* Returns the graph of the first instance that has one, or NULL. */
static struct graph *read_instances(struct survey *survey, const struct names *dirs,
                                    struct coverage_record *sum) {
    struct graph *graph = NULL;
    size_t without = 0;
    for (size_t i = 0; i < dirs->count; i++) {
        struct coverage_record other = {0};
        bool is_first = !graph;
        const char *problem = is_first ? read_first(dirs->items[i], sum, &graph)
                                       : coverage_file_read(dirs->items[i], &other);
        if (!is_first && !problem && other.source_hash != sum->source_hash)
            problem = "it is of another build; name that folder to see it";
        if (!is_first && !problem)
            unite(sum, &other);
        if (problem == coverage_is_missing)
            without++;
        else if (problem)
            remark(survey, xformat("The coverage of '%s' is left out: %s.",
                                   basename(dirs->items[i]), problem));
        coverage_record_free(&other);
    }
    if (without == dirs->count)
        remark(survey, xstrdup("No coverage of the source was saved. Build the target with this "
                               "version of afl-sp-cc, and let afl-fuzz get past the seeds."));
    return graph;
}

/* The functions that lie behind the door, with the most lines that never ran first. */
static char *name_hidden(const struct reach *reach, const struct hidden *hidden, uint32_t door) {
    const struct graph *graph = reach->graph;
    struct {
        const char *name;
        uint32_t lines;
    } best[NAMED_FUNCTIONS + 1] = {{0}};
    for (size_t i = 0; i < graph->routines.count; i++) {
        const struct routine *routine = &graph->routines.items[i];
        const struct block *entry = &graph->blocks.items[routine->entry];
        if (hidden->door_of[routine->entry] != door || routine->entry == hidden->doors[door].to)
            continue;
        uint32_t lines = entry[routine->block_count].first_line - entry->first_line;
        for (size_t k = 0; k < NAMED_FUNCTIONS && best[k].name; k++)
            lines = strcmp(best[k].name, routine->name) ? lines : 0;
        size_t at = NAMED_FUNCTIONS;
        for (; at > 0 && best[at - 1].lines < lines; at--)
            best[at] = best[at - 1];
        best[at].name = routine->name;
        best[at].lines = lines;
    }
    char *names = NULL;
    for (size_t i = 0; i < NAMED_FUNCTIONS && best[i].lines; i++)
        append_text(&names, ", ", best[i].name);
    return names ? names : xstrdup("");
}

static void list_blockers(struct survey *survey, const struct reach *reach,
                          const struct hidden *hidden, const struct operands *operands,
                          const struct covered_file **files, size_t limit) {
    const struct graph *graph = reach->graph;
    const char **names = xcalloc(graph->files.count, sizeof(void *));
    for (size_t i = 0; i < graph->files.count; i++)
        names[i] = files[i] ? files[i]->short_path : "(library code)";
    struct diagnosis *diagnosis = diagnosis_new(reach, hidden, operands, names);
    survey->blockers = xcalloc(MIN(limit, hidden->door_count), sizeof *survey->blockers);
    for (uint32_t i = 0; i < hidden->door_count && survey->blocker_count < limit; i++) {
        const struct door *door = &hidden->doors[i];
        struct source_line place = door_place(graph, door);
        if (files[place.file])
            survey->blockers[survey->blocker_count++] = (struct blocker){
                files[place.file],
                place.number,
                door_next_line(graph, door),
                survey_own(survey, xstrdup(routine_of(graph, door_block(graph, door))->name)),
                survey_own(survey, diagnosis_test(diagnosis, door)),
                door_block(graph, door) == door->from ? reach->inputs[door->from] : 0,
                door->lines,
                survey_own(survey, name_hidden(reach, hidden, i)),
                survey_own(survey, diagnosis_values(diagnosis, door)),
                survey_own(survey, diagnosis_cure(diagnosis, door))};
    }
    diagnosis_free(diagnosis);
    free(names);
}

static void list_unused(struct survey *survey, const struct graph *graph,
                        const struct hidden *hidden, const struct covered_file **files,
                        size_t limit) {
    survey->unused = xcalloc(MIN(limit, hidden->count), sizeof *survey->unused);
    survey->lines_out_of_reach = survey->lines - survey->lines_run;
    for (size_t i = 0; i < hidden->count; i++) {
        const struct door *door = &hidden->doors[i];
        const struct routine *routine = routine_of(graph, door->to);
        if (i < hidden->door_count)
            survey->lines_out_of_reach -= door->lines;
        else if (files[routine->place.file] && survey->unused_count < limit)
            survey->unused[survey->unused_count++] =
                (struct unused_entry){files[routine->place.file], routine->place.number,
                                      survey_own(survey, xstrdup(routine->name)), door->lines};
    }
}

static void remark_on_gaps(struct survey *survey, const struct graph *graph,
                           const struct coverage_record *record) {
    if (graph->problem)
        remark(survey, xformat("Some of the source is left out: %s.", graph->problem));
    if (record->is_of_earlier_run)
        remark(survey, xstrdup("This coverage is that of an earlier run, and perhaps of an earlier "
                               "build: the latest has not got as far as fuzzing."));
    if (record->entries_left)
        remark(survey, xformat("The coverage may be too low: %" PRIu64 " entries of the queue "
                               "have not been run since afl-fuzz was last started.",
                               record->entries_left));
    size_t unmapped = 0;
    for (size_t i = 0; i < record->tally_count; i++) {
        uint32_t edge = record->tallies[i].edge;
        unmapped += edge < SP_STATE_BASE &&
                    (edge >= graph->counter_count || graph->counter_nodes[edge] == NO_NODE);
    }
    if (unmapped)
        remark(survey, xstrdup("Some code that ran has no source map, and is left out. Rebuild all "
                               "of the target with this version of afl-sp-cc."));
}

struct survey *survey_load(const struct names *instance_dirs, size_t blocker_limit) {
    struct survey *survey = xcalloc(1, sizeof *survey);
    struct coverage_record record = {0};
    struct graph *graph = read_instances(survey, instance_dirs, &record);
    if (graph) {
        remark_on_gaps(survey, graph, &record);
        struct reach reach = reach_new(graph, record.tallies, record.tally_count);
        const struct covered_file **files = tally_lines(survey, &reach);
        struct hidden hidden = hidden_find(&reach, true);
        list_blockers(survey, &reach, &hidden, &record.operands, files, blocker_limit);
        list_unused(survey, graph, &hidden, files, blocker_limit);
        hidden_free(&hidden);
        free(files);
        reach_free(&reach);
    }
    graph_free(graph);
    coverage_record_free(&record);
    return survey;
}

void survey_free(struct survey *survey) {
    if (!survey)
        return;
    for (size_t i = 0; i < survey->file_count; i++) {
        free(survey->files[i].lines);
        free(survey->files[i].functions);
    }
    free(survey->files);
    free(survey->blockers);
    free(survey->unused);
    names_free(&survey->remarks);
    names_free(&survey->owned);
    free(survey);
}
