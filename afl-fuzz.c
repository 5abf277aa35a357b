/* afl-fuzz: options in, campaign run, exit status out. */

#include "sp_engine/campaign.h"
#include "sp_engine/host/jobs.h"
#include "sp_engine/host/machine.h"
#include "sp_engine/host/process.h"
#include "sp_report/display.h"
#include "sp_report/log.h"
#include "sp_report/triage/triage.h"

enum { EXIT_CLEAN = 0, EXIT_CRASH_IN_CI = 2 };

struct instance {
    const struct options *options;
    const struct viewer *viewer;
    struct triage *triage;
};

static void on_ready(void *context, const struct status *status) {
    const struct viewer *viewer = ((struct instance *)context)->viewer;
    viewer->ready(viewer->context, status);
}

static void on_progress(void *context, const struct status *status, bool last) {
    const struct instance *instance = context;
    instance->viewer->progress(instance->viewer->context, status, last);
    triage_progress(instance->triage, status, last);
}

static bool on_crash(void *context, const struct crash_event *crash) {
    struct instance *instance = context;
    const struct options *options = instance->options;
    log_crash(crash);
    if (options->crash_command && !crash->replayed)
        process_run_crash_command(options->crash_command, crash->path, crash->end_ns);
    triage_crash(instance->triage, crash);
    return !triage_failed(instance->triage);
}

static int fuzz(const struct options *options, const struct viewer *viewer) {
    struct output *output = output_open(options);
    machine_bind_cpu(options);
    struct instance instance = {options, viewer, triage_open(options, output)};
    struct campaign_observer observer = {on_ready, on_progress, on_crash, &instance};
    log_stop(triage_failed(instance.triage) ? "an earlier crash is still there"
                                            : campaign_run(options, output, &observer),
             output_dir(output));
    bool failed = triage_close(instance.triage);
    output_close(output);
    return failed ? EXIT_CRASH_IN_CI : EXIT_CLEAN;
}

int main(int argc, char **argv) {
    struct options options;
    struct display display;
    process_prepare();
    options_parse(&options, argc, argv);
    struct viewer viewer = display_start(&display, &options);
    machine_inspect("", &options);
    int status = options.jobs > 1 ? jobs_run(&options, fuzz, &viewer) : fuzz(&options, &viewer);
    options_free(&options);
    return status;
}
