/* afl-fuzz: options in, campaign run, exit status out. */

#include "sp_engine/campaign.h"
#include "sp_engine/host/jobs.h"
#include "sp_engine/host/machine.h"
#include "sp_engine/host/process.h"
#include "sp_report/display.h"
#include "sp_report/log.h"

enum { EXIT_CLEAN = 0, EXIT_CRASH_IN_CI = 2 };

struct instance {
    const struct options *options;
    const struct viewer *viewer;
    int exit_status;
};

static void on_ready(void *context, const struct status *status) {
    const struct viewer *viewer = ((struct instance *)context)->viewer;
    viewer->ready(viewer->context, status);
}

static void on_progress(void *context, const struct status *status, bool last) {
    const struct viewer *viewer = ((struct instance *)context)->viewer;
    viewer->progress(viewer->context, status, last);
}

static bool on_crash(void *context, const struct crash_event *crash) {
    struct instance *instance = context;
    const struct options *options = instance->options;
    log_crash(crash);
    if (options->crash_command && !crash->replayed)
        process_run_crash_command(options->crash_command, crash->path);
    if (options->ci)
        instance->exit_status = EXIT_CRASH_IN_CI;
    return instance->exit_status == EXIT_CLEAN;
}

static int fuzz(const struct options *options, const struct viewer *viewer) {
    struct instance instance = {.options = options, .viewer = viewer};
    struct campaign_observer observer = {on_ready, on_progress, on_crash, &instance};
    struct output *output = output_open(options);
    machine_bind_cpu(options);
    log_stop(campaign_run(options, output, &observer), output_dir(output));
    output_close(output);
    return instance.exit_status;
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
