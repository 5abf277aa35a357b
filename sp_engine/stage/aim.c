#include "sp_engine/stage/aim.h"

#include "sp_base/alloc.h"
#include "sp_base/fail.h"
#include "sp_engine/schedule/tuning.h"
#include "sp_engine/source/hidden.h"
#include "sp_engine/source/nearness.h"
#include "sp_engine/stage/stage.h"

#include <xxhash.h>

struct aim {
    const struct engine *engine;
    uint32_t source_size; /* Of the log that the graph was read from. */
    struct graph *graph;
    struct hunks hunks;
    struct arcs backwards;
    struct retrace retrace;
    uint32_t entries_pulled, units_weighed;
    uint64_t next_ns;
};

static void forget_graph(struct aim *aim) {
    retrace_free(&aim->retrace);
    arcs_free(&aim->backwards);
    hunks_free(&aim->hunks);
    graph_free(aim->graph);
}

/* Again whenever the target has loaded a library. */
static void read_graph(struct aim *aim) {
    const struct engine *engine = aim->engine;
    if (aim->graph && aim->source_size == exec_source_size(engine->executor))
        return;
    forget_graph(aim);
    struct bytes log = exec_source(engine->executor);
    aim->source_size = log.size;
    aim->graph = graph_read(log);
    free((void *)log.data);
    if (engine->options->change) {
        aim->hunks = hunks_find(aim->graph, engine->options->change, AFTER_CHANGE);
        aim->backwards = graph_flow(aim->graph, true);
    }
    aim->retrace = retrace_new(aim->graph);
    aim->entries_pulled = aim->units_weighed = 0;
}

struct aim *aim_new(const struct engine *engine) {
    struct aim *aim = xcalloc(1, sizeof *aim);
    aim->engine = engine;
    if (!engine->options->change) {
        /* Reading the graph is a chore too, and the first finds need no help. */
        aim->next_ns = WARM_UP_NS + (uint64_t)CHORES_PER_DOOR_STEP * NS_PER_CHORE *
                                        exec_source_size(engine->executor);
        return aim;
    }
    read_graph(aim);
    if (!aim->source_size)
        note("--changed cannot find its lines, as the target has no source map. Build it with this "
             "version of afl-sp-cc, and without AFL_SP_INSTRUMENT=edges.");
    else if (aim->graph->problem)
        note("--changed may miss some of its lines: %s.", aim->graph->problem);
    return aim;
}

void aim_free(struct aim *aim) {
    if (aim)
        forget_graph(aim);
    free(aim);
}

bool aim_has_lines(const struct aim *aim) {
    return aim->hunks.count;
}

static struct reach reach_so_far(const struct aim *aim, bool with_faults) {
    size_t count;
    struct edge_tally *tallies = engine_edges_taken(aim->engine, with_faults, &count);
    struct reach reach = reach_new(aim->graph, tallies, count);
    free(tallies);
    return reach;
}

void aim_record_fates(struct aim *aim) {
    if (!aim->engine->options->change)
        return;
    read_graph(aim);
    struct reach reach = reach_so_far(aim, true);
    hunks_record_fates(&reach, aim->engine->options->change);
    reach_free(&reach);
}

/* A block's lure is shared among the entries that pass it, so one that alone gets there has it all.
 * Only entries that are the cheapest for some edge still have their edges. */
static double *share_lures(struct aim *aim, const float *lures, uint64_t *steps) {
    const struct queue *queue = aim->engine->queue;
    uint32_t count = aim->entries_pulled = queue_counts(queue)->usable;
    uint32_t *passing = xcalloc(aim->graph->blocks.count, sizeof *passing);
    struct arc_list passes = {0};
    for (uint32_t place = 0; place < count; place++) {
        const struct entry *entry = queue_peek(queue, place);
        retrace_clear(&aim->retrace);
        for (uint32_t i = 0; i < entry->edge_count; i++)
            retrace_add(&aim->retrace, entry->edges[i]);
        *steps += aim->retrace.count;
        for (const uint32_t *node = aim->retrace.nodes;
             node < aim->retrace.nodes + aim->retrace.count; node++)
            if (*node < aim->graph->blocks.count && lures[*node] > 0) {
                arc_list_add(&passes, place, *node);
                passing[*node]++;
            }
    }
    double *pulls = xcalloc(count, sizeof *pulls);
    for (const struct arc *pass = passes.items; pass && pass < passes.items + passes.count; pass++)
        pulls[pass->from] += lures[pass->to] / (double)passing[pass->to];
    free(passes.items);
    free(passing);
    return pulls;
}

/* Of the lines that have run or lie behind a door. Where little is left, most of it cannot be
 * reached. */
static double share_hidden(const struct hidden *hidden, const struct reach *reach) {
    double behind = 0, run = 1;
    for (size_t i = 0; i < hidden->door_count; i++)
        behind += hidden->doors[i].lines;
    for (size_t line = 0; line < reach->graph->lines.count; line++)
        run += reach->lines[line] == CODE_RAN;
    return behind / (behind + run);
}

/* These return the chores that they count as. */
static uint64_t pull_to_change(struct aim *aim, const struct reach *reach) {
    uint64_t steps = aim->graph->node_count;
    float *lures = nearness_lures(reach, &aim->hunks, &aim->backwards);
    double *pulls = share_lures(aim, lures, &steps);
    queue_set_pulls(aim->engine->queue, pulls, CHANGE_PULL, CHANGE_SAMPLE_PERCENT);
    free(pulls);
    free(lures);
    return steps;
}

/* The user has not asked for these, so an entry that is far slower than most must not take their
 * time. */
static uint64_t pull_to_doors(struct aim *aim, const struct reach *reach) {
    struct queue *queue = aim->engine->queue;
    struct hidden hidden = hidden_find(reach, false);
    uint64_t steps = aim->graph->node_count + hidden.visits;
    float *lures = hidden_lures(&hidden, reach);
    double *pulls = share_lures(aim, lures, &steps),
           slow_ns = SLOW_FACTOR * queue_usual_cost(queue);
    for (uint32_t place = 0; place < aim->entries_pulled; place++)
        pulls[place] *= MIN(1, slow_ns / (double)queue_peek(queue, place)->cost_ns);
    double share = share_hidden(&hidden, reach), strength = share * share;
    queue_set_pulls(queue, pulls, strength * DOORS_PULL,
                    (unsigned)(strength * DOORS_SAMPLE_PERCENT));
    free(pulls);
    free(lures);
    hidden_free(&hidden);
    return (uint64_t)((double)(CHORES_PER_DOOR_STEP * steps) / MAX(share, LEAST_HIDDEN_SHARE));
}

static uint64_t key_of(const char *text, uint32_t number) {
    return XXH3_64bits_withSeed(text, strlen(text), number);
}

/* Those that a changed line stores, and less so the others of its function. */
static void weigh_variables(struct aim *aim) {
    const struct graph *graph = aim->graph;
    struct planner *planner = aim->engine->planner;
    const struct catalog *catalog = planner_catalog(planner);
    float *weights = xcalloc(catalog->variable_count, sizeof *weights);
    struct id_map places = {0};
    for (uint32_t block = 0; block < graph->blocks.count; block++) {
        if (aim->hunks.of_block[block] == NO_NODE)
            continue;
        id_map_add(&places, key_of(routine_of(graph, block)->name, 0), 0);
        FOR_EACH_LINE (line, graph, block)
            if (aim->hunks.of_line[*line] != NO_NODE)
                id_map_add(&places,
                           key_of(graph->files.items[graph->lines.items[*line].file],
                                  graph->lines.items[*line].number),
                           0);
    }
    for (const struct site *site = catalog->sites;
         site && site < catalog->sites + catalog->site_count; site++)
        if (site->variable != NO_VARIABLE &&
            id_map_find(&places, key_of(site->function, 0)) != ID_ABSENT)
            weights[site->variable] = MAX(
                weights[site->variable],
                id_map_find(&places, key_of(site->file, site->line)) == ID_ABSENT ? NEIGHBOUR_WEIGHT
                                                                                  : 1);
    planner_favour(planner, weights);
    aim->units_weighed = exec_info(aim->engine->executor)->unit_count;
    id_map_free(&places);
}

static bool ready(void *self) {
    const struct engine *engine = self;
    const struct aim *aim = engine->aim;
    if (clock_now(engine->clock) < aim->next_ns)
        return false;
    uint32_t size = exec_source_size(engine->executor);
    return size && (size <= LARGEST_MAP_FOR_DOORS || engine->options->change) &&
           (aim->source_size != size || aim->entries_pulled != queue_counts(engine->queue)->usable);
}

static void run(void *self, uint64_t budget_ns) {
    (void)budget_ns;
    const struct engine *engine = self;
    struct aim *aim = engine->aim;
    read_graph(aim);
    engine_read_tables(engine);
    if (aim_has_lines(aim) && aim->units_weighed != exec_info(engine->executor)->unit_count)
        weigh_variables(aim);
    struct reach reach = reach_so_far(aim, false);
    uint64_t chores = aim_has_lines(aim) ? pull_to_change(aim, &reach) : pull_to_doors(aim, &reach);
    reach_free(&reach);
    aim->next_ns = clock_now(engine->clock) + NS_PER_CHORE * chores;
}

struct stage aim_stage(const struct engine *engine) {
    return (struct stage){STAGE_ON_DEMAND, ready, run, .self = (void *)engine};
}
