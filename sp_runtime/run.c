#include "sp_runtime/run.h"

#include "sp_runtime/annotations.h"
#include "sp_runtime/compares.h"
#include "sp_runtime/probes.h"
#include "sp_runtime/scratch.h"
#include "sp_runtime/units.h"

#include <string.h>
#include <sys/wait.h>
#include <time.h>

uint64_t sp_now_ns(void) {
    struct timespec now = {0};
    SP_RAW(clock_gettime, CLOCK_MONOTONIC, &now);
    return (uint64_t)now.tv_sec * 1000000000 + (uint64_t)now.tv_nsec;
}

static bool is_asked_for(const struct sp_command *command, uint32_t input) {
    return command->flags & SP_RUN_REPORT_ALL || command->sample == input;
}

void sp_run_begin(void) {
    const struct sp_control *control = &sp_rt.shared->control;
    struct sp_work *work = &sp_rt.shared->work;
    struct sp_run *run = &work->run;
    uint32_t input = work->progress.cursor.next_input;
    sp_units_arm();
    sp_annotations_begin();
    sp_watch_begin(&run->watch);
    run->input_size = control->inputs[input].size;
    run->warming_up = run->after_loop = run->keeps_all_cells = run->forgiven = false;
    run->death_site = 0;
    run->event_count = run->compare_count = run->cell_count = run->busy_place_count = 0;
    if (is_asked_for(&control->command, input)) {
        run->logged_runs += (control->command.flags & SP_RUN_LOGS) != 0;
        run->event_room = control->command.flags & SP_RUN_TRACE ? SP_EVENT_LIMIT : 0;
        run->started_ns = sp_now_ns();
    }
    __atomic_store_n(&work->progress.beat, (work->progress.beat + 1) | 1, __ATOMIC_RELEASE);
}

void sp_run_extend_to_exit(void) {
    struct sp_work *work = &sp_rt.shared->work;
    __afl_coverage_off();
    work->run.after_loop = true;
    /* A new beat has the fuzzer set a new deadline. */
    __atomic_store_n(&work->progress.beat, work->progress.beat + 2, __ATOMIC_RELEASE);
}

static void end_beat(struct sp_work *work) {
    work->run.event_room = 0;
    __atomic_store_n(&work->progress.beat, (work->progress.beat | 1) + 1, __ATOMIC_RELEASE);
}

static void advance(struct sp_progress *progress, uint32_t record_size) {
    union sp_cursor cursor = progress->cursor;
    cursor.next_input++;
    cursor.record_bytes += record_size;
    __atomic_store_n(&progress->cursor.word, cursor.word, __ATOMIC_RELEASE);
}

/* Completes `head`, whose events are in place already. Nothing is learnt until
 * the record counts, so a kill in between loses no news. */
static __attribute__((noinline)) void report(struct sp_record head, bool with_hits, bool learn) {
    struct sp_work *work = &sp_rt.shared->work;
    struct sp_record *record = sp_next_record();
    head.steps = work->run.watch.steps;
    head.rejected = work->run.annotations.rejected;
    head.at_exit = work->run.after_loop;
    head.footing = work->run.footing;
    head.forgiven = work->run.forgiven;
    head.death_site = work->run.death_site;
    head.event_count = sp_at_most(work->run.event_count, SP_EVENT_LIMIT);
    struct sp_trace_event *events = (struct sp_trace_event *)(record + 1);
    struct sp_compare *compares = (struct sp_compare *)(events + head.event_count);
    head.compare_count = sp_compares_collect(compares);
    struct sp_cell *cells = (struct sp_cell *)(compares + head.compare_count);
    head.cell_count = sp_at_most(work->run.cell_count, SP_CELL_LIMIT);
    for (uint32_t i = 0; i < head.cell_count; i++)
        cells[i] = sp_scratch()->cells[i];
    uint32_t *hits = (uint32_t *)(cells + head.cell_count);
    if (with_hits)
        head.hit_count = sp_scan_list_hits(sp_rt.scan, work->counters, hits, SP_HIT_LIMIT);
    *record = head;
    advance(&work->progress, sp_record_size(&head));
    if (learn) {
        sp_hits_learn(work->seen, hits, head.hit_count);
        sp_cells_learn(cells, head.cell_count);
    }
}

static bool went_well(enum sp_ending ending, int status) {
    if (ending == SP_RETURNED)
        return true;
    const struct sp_control *control = &sp_rt.shared->control;
    return ending == SP_DIED && WIFEXITED(status) && !control->is_crash_code[WEXITSTATUS(status)] &&
           (!control->must_return || sp_rt.shared->work.run.after_loop);
}

/* A forgiven run leaves the news to that of its mended input. */
static bool has_new_pattern(void) {
    uint32_t bit = sp_scan_pattern(sp_rt.scan, sp_rt.shared->work.counters) % SP_PATTERN_BITS;
    uint8_t *byte = &sp_scratch()->patterns[bit / 8], before = *byte;
    *byte |= !sp_rt.shared->work.run.forgiven << bit % 8;
    return !(before >> bit % 8 & 1);
}

bool sp_run_finish(enum sp_ending ending, int status) {
    const struct sp_control *control = &sp_rt.shared->control;
    struct sp_work *work = &sp_rt.shared->work;
    struct sp_scan *scan = sp_rt.scan;
    uint32_t input = work->progress.cursor.next_input;
    bool asked = is_asked_for(&control->command, input), well = went_well(ending, status);
    uint64_t run_ns = asked ? sp_now_ns() - work->run.started_ns : 0;

    struct sp_cell last;
    if (well && work->run.watch.steps.count &&
        sp_watch_finish(&work->run.watch, &control->plan, &last))
        sp_plan_offer(&last);
    bool annotated = work->run.annotations.used;
    if (annotated)
        sp_annotations_finish();
    end_beat(work);
    sp_scan_find(scan, work->counters, sp_edges_in_use());
    if (annotated)
        sp_annotations_list_states(scan);

    bool new_hits = sp_scan_has_news(scan, work->counters, work->seen);
    bool has_news = new_hits || work->run.cell_count;
    bool new_pattern = control->command.flags & SP_RUN_PATTERNS && has_new_pattern();
    if (asked || !well || has_news || new_pattern)
        report((struct sp_record){.input = input,
                                  .status = status,
                                  .ending = ending,
                                  .has_news = has_news,
                                  .new_pattern = new_pattern,
                                  .run_ns = run_ns},
               asked || !well || new_hits || new_pattern, well && !work->run.forgiven);
    else
        advance(&work->progress, 0);
    sp_scan_clear(scan, work->counters);
    return well;
}

void sp_run_finish_mutant(const uint8_t *mutant, uint32_t size) {
    struct sp_progress *progress = &sp_rt.shared->work.progress;
    struct sp_record *record = sp_next_record();
    sp_run_cancel();
    *record = (struct sp_record){.input = progress->cursor.next_input, .mutant_size = size};
    memcpy(record + 1, mutant, size);
    advance(progress, sp_record_size(record));
}

void sp_run_cancel(void) {
    sp_coverage_discard(sp_rt.shared->work.outside_runs);
    end_beat(&sp_rt.shared->work);
}
