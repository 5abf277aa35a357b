/* afl-fuzz: options in, job run, exit status out. */

#include "sp_abi/libfuzzer_flags.h"
#include "sp_base/fail.h"
#include "sp_engine/host/machine.h"
#include "sp_engine/host/process.h"
#include "sp_job/ci.h"
#include "sp_job/job.h"
#include "sp_job/libfuzzer/libfuzzer.h"
#include "sp_report/display.h"

#include <string.h>

static void check_start(const struct options *options, const char *error) {
    if (options->ci)
        ci_begin(options, error);
    if (error)
        die("%s", error);
}

int main(int argc, char **argv) {
    process_prepare();
    if (argc > 2 && strcmp(argv[1], SP_LIBFUZZER_FLAG) == 0)
        return libfuzzer_main(argv + 2);
    struct options options;
    const char *error = options_parse(&options, argc, argv);
    check_start(&options, error);
    /* A job may be killed while it waits for a pipe, so the earlier job's reports went first. */
    if (options.diff_path)
        check_start(&options, options_load_change(&options));
    machine_inspect("", &options);
    int status;
    if (options.ci) {
        status = ci_run(&options);
    } else {
        struct display display;
        struct viewer viewer = display_start(&display, &options);
        status = job_run(&options, &viewer).status;
    }
    options_free(&options);
    return status;
}
