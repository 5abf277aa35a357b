#include "sp_runtime/rewind/cycle.h"

#include "sp_runtime/commands.h"
#include "sp_runtime/probes.h"
#include "sp_runtime/rewind/calls.h"
#include "sp_runtime/rewind/descriptors.h"
#include "sp_runtime/rewind/input.h"
#include "sp_runtime/rewind/keeper.h"
#include "sp_runtime/rewind/mappings.h"
#include "sp_runtime/rewind/middle.h"
#include "sp_runtime/rewind/pagemap.h"
#include "sp_runtime/rewind/pages.h"
#include "sp_runtime/rewind/registers.h"
#include "sp_runtime/rewind/search.h"
#include "sp_runtime/rewind/shortcuts.h"
#include "sp_runtime/rewind/signals.h"
#include "sp_runtime/rewind/slots.h"
#include "sp_runtime/rewind/tally.h"
#include "sp_runtime/run.h"
#include "sp_runtime/units.h"

#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/wait.h>

#define START_BYTES (SP_TALLY_BYTES + (64 << 10))
#define LARGEST_WARM_BLOCK (32 << 10)

static bool is_warm, is_rewinding;
static uint64_t forked_ns; /* A fork is a part of start-up, and under some sanitizers most of it. */

static struct {
    bool has_snapshot;
    uint32_t born_for; /* The serial of a command. */
    uint8_t *start;    /* The tape of the first snapshot, whose pages are the keeper's. */
} * self;

static bool needs_warming(void) {
    return __sanitizer_get_allocated_size && !is_warm;
}

/* A sanitizer maps memory for each size of block when first asked. Left until after the snapshot,
 * that would be done and undone in every run. It is done in the server, so that fresh processes get
 * the same addresses; and since it slows their forks, only once the program is known to rewind. */
static void warm_up(void) {
    is_warm = true;
    for (size_t size = 8; size <= LARGEST_WARM_BLOCK; size += size < 256 ? 16 : size / 8)
        free(malloc(size));
}

void sp_cycle_prepare(void) {
    if (needs_warming() && sp_rt.shared->work.rewinding.runs)
        warm_up();
    forked_ns = sp_now_ns();
}

bool sp_cycle_is_on(void) {
    return is_rewinding;
}

bool sp_cycle_has_snapshot(void) {
    return self->has_snapshot;
}

void sp_cycle_leave(void) {
    is_rewinding = false;
}

void sp_cycle_give_up(void) {
    is_rewinding = false;
    if (sp_middle_footing() == SP_UNSOUND)
        sp_abandon_run();
    sp_input_make_real();
    sp_cells_drop_known();
    sp_keeper_stop();
    sp_descriptors_close();
    sp_signals_close();
    SP_RAW(prctl, PR_SET_THP_DISABLE, false);
    /* Before the snapshot nothing has been put back or made up. */
    sp_rt.shared->work.run.footing = self->has_snapshot ? sp_middle_footing() : SP_FRESH;
}

/* Between runs, a process that cannot go on simply makes way for another. */
static void must(bool done) {
    if (done)
        return;
    sp_obstructed(SP_OBSTACLE_MEMORY);
    sp_raw_exit(0);
}

/* Probes are armed in the target's memory, so a new plan must become a part of the snapshot. */
static void refresh_snapshot(void) {
    bool renews = sp_pages_are_stale(0) && sp_pages_are_stale(sp_slots_worth_ns());
    if (!renews && sp_units_are_armed())
        return;
    sp_pages_restore(NULL);
    sp_units_arm();
    if (renews)
        sp_slots_forget();
    must(renews ? sp_pages_mark() : sp_pages_amend());
}

/* Leaves in `frame` the call at which the chosen snapshot was taken. */
static void begin_run(struct sp_frame *frame, bool whole) {
    struct sp_shared *shared = sp_rt.shared;
    struct sp_progress *progress = &shared->work.progress;
    struct sp_input input = shared->control.inputs[progress->cursor.next_input];
    const uint8_t *data = shared->input_bytes + input.offset;
    refresh_snapshot();
    struct sp_tape tape = sp_middle_choose(
        data, input.size,
        whole || shared->control.command.flags &
                     (SP_RUN_WHOLE | SP_RUN_LOGS | SP_RUN_FORGIVE | SP_RUN_HAZARDS));
    bool from_middle = tape.start != NULL;
    if (!from_middle)
        tape = (struct sp_tape){self->start, 0, START_BYTES};
    struct sp_tape registers = tape;
    sp_registers_skip(&tape, frame);
    const struct sp_reading *reading = from_middle ? sp_tape_next(&tape, sizeof *reading) : NULL;
    sp_pages_restore(from_middle ? &tape : NULL);
    must((!from_middle || ((!frame || sp_descriptors_load(&tape)) && sp_mappings_load(&tape))) &&
         sp_input_begin(data, input.size, reading));

    progress->process_first = progress->cursor.next_input;
    shared->work.run.before_loop = false;
    sp_run_begin();
    shared->work.run.footing = sp_middle_footing();
    uint64_t skipped_ns;
    if (sp_middle_begin(&skipped_ns))
        sp_cells_keep_all();
    shared->work.run.started_ns -= skipped_ns;
    sp_tally_load(&tape);
    sp_registers_load(&registers, frame);
}

static enum sp_obstacle examine_layout(void) {
    if (!sp_layout_read())
        return SP_OBSTACLE_PROC;
    SP_FOR_EACH_REGION(region, SP_EVERYWHERE) {
        if (sp_input_is_file(region->device, region->inode))
            return SP_OBSTACLE_MAPPING;
    }
    return sp_search_plan() ? SP_NO_OBSTACLE : SP_OBSTACLE_VAST;
}

/* What start-up gave to probes and logs is dropped, since it holds for one plan only. */
bool sp_cycle_take_first(struct sp_frame *frame) {
    struct sp_rewinding *rewinding = &sp_rt.shared->work.rewinding;
    enum sp_obstacle obstacle = examine_layout();
    if (!obstacle) {
        sp_mappings_mark();
        if (frame)
            sp_shortcut_make(frame);
        obstacle = sp_pages_mark() ? SP_NO_OBSTACLE : SP_OBSTACLE_MEMORY;
    }
    if (obstacle) {
        sp_obstructed(obstacle);
        return false;
    }
    struct sp_tape tape = {self->start, 0, START_BYTES};
    sp_registers_save(&tape, frame);
    sp_tally_save(&tape, false);
    sp_descriptors_mark();
    sp_signals_mark();
    sp_calls_mark();
    self->has_snapshot = true;
    uint64_t start_up_ns = sp_now_ns() - forked_ns;
    if (start_up_ns > rewinding->start_up_ns)
        rewinding->start_up_ns = start_up_ns;
    sp_run_cancel();
    /* That has emptied any counters that lie in the target's own memory. */
    must(!sp_rt.has_own_counters || sp_pages_find_written(0));
    begin_run(frame, false);
    return true;
}

static bool can_save_middle(bool with_files) {
    return !sp_input_reading()->is_real && !sp_signals_have_changed() && sp_mappings_are_plain() &&
           (!with_files || (sp_descriptors_are_plain() && !sp_calls_have_changed_settings()));
}

void sp_cycle_take_middle(struct sp_frame *frame, bool is_allowed) {
    struct sp_tape tape = sp_middle_make_room(is_allowed && can_save_middle(frame)),
                   registers = tape;
    bool saved = false;
    if (tape.start) {
        sp_registers_save(&tape, frame);
        bool has_registers = tape.at <= tape.size;
        sp_tape_write(&tape, sp_input_reading(), sizeof(struct sp_reading));
        if (!sp_pages_find_written(sp_mappings_take_faults()))
            sp_abandon_run();
        sp_pages_save(&tape);
        if (frame)
            sp_descriptors_save(&tape);
        saved = sp_mappings_save(&tape) && (sp_tally_save(&tape, true) || tape.at > tape.size);
        if (has_registers)
            sp_registers_load(&registers, frame);
    }
    if (!sp_middle_keep(saved ? &tape : NULL))
        sp_cells_drop_known();
}

static void await_own_input(void) {
    const struct sp_command *command = &sp_rt.shared->control.command;
    for (sp_command_await_input(); !(command->flags & SP_RUN_REWIND); sp_command_await_input())
        SP_RAW(kill, SP_RAW(getpid, 0), SIGSTOP);
    if (command->flags & SP_RUN_NEW_SNAPSHOT && command->serial != self->born_for)
        sp_raw_exit(0);
}

static void undo_calls(void) {
    sp_signals_undo();
    sp_calls_undo();
    must(sp_descriptors_undo() && sp_mappings_undo() &&
         sp_pages_find_written(sp_mappings_take_faults()));
}

static void end_run(int exit_code) {
    struct sp_work *work = &sp_rt.shared->work;
    if (!sp_run_is_intact())
        sp_raw_exit(0);
    work->run.footing = sp_middle_footing();
    work->rewinding.runs++;
    sp_middle_end();
    sp_cells_drop_known();
    if (!sp_run_finish(SP_DIED, W_EXITCODE(exit_code & 0xff, 0)))
        sp_command_answer();
    if (needs_warming())
        sp_raw_exit(0);
    /* In a large process what follows may take longer than the timeout, as start-up does. */
    work->run.before_loop = true;
}

void sp_cycle_next(struct sp_frame *frame, int exit_code) {
    end_run(exit_code);
    undo_calls();
    await_own_input();
    begin_run(frame, false);
}

void sp_cycle_retry(struct sp_frame *frame) {
    sp_run_cancel();
    undo_calls();
    begin_run(frame, true);
}

enum sp_verdict sp_cycle_serve(struct sp_call *call, uintptr_t stack) {
    struct sp_run *run = &sp_rt.shared->work.run;
    /* If we die here it is of a bad argument, which the kernel would have refused. */
    run->footing = SP_UNSOUND;
    enum sp_verdict verdict = sp_calls_serve(call, stack);
    if (verdict == SP_SERVED)
        run->footing = sp_middle_footing();
    return verdict;
}

bool sp_cycle_open(const struct sp_input_file *file, void (*on_signal)(void)) {
    bool has_threads = sp_has_other_threads();
    if (has_threads || !sp_store_open()) {
        sp_obstructed(has_threads ? SP_OBSTACLE_THREAD : SP_OBSTACLE_ROOM);
        return false;
    }
    self = sp_store_take(sizeof *self);
    self->start = sp_store_take(START_BYTES);
    self->born_for = sp_rt.shared->control.command.serial;
    sp_calls_open();
    sp_descriptors_open();
    sp_input_open(file);
    sp_middle_open();
    sp_pages_open();
    sp_shortcuts_open();
    sp_tally_open();
    sp_cells_keep_all();
    sp_signals_open(on_signal);
    is_rewinding = true;
    /* With huge pages, one fault could stand for many. */
    SP_RAW(prctl, PR_SET_THP_DISABLE, true);
    if (!sp_pagemap_open()) {
        sp_obstructed(SP_OBSTACLE_PROC);
        sp_cycle_give_up();
    }
    return is_rewinding;
}
