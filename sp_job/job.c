#include "sp_job/job.h"

#include "sp_base/alloc.h"
#include "sp_job/instance.h"
#include "sp_report/ci/files.h"
#include "sp_report/triage/group.h"
#include "sp_report/triage/listing.h"

struct job_verdict *job_share_verdicts(size_t count) {
    return xcalloc_shared(count, sizeof(struct job_verdict));
}

void job_free_verdicts(struct job_verdict *verdicts, size_t count) {
    free_shared(verdicts, count, sizeof *verdicts);
}

static int run_instance(void *verdicts, unsigned index, const struct options *options,
                        const struct viewer *viewer) {
    struct job_verdict *verdict = (struct job_verdict *)verdicts + index;
    char *dir = summary_dir(options->output.dir, options->output.id);
    /* An earlier job's files would no longer tell the truth about this folder. */
    if (index || !options->ci)
        ci_files_remove(dir);
    free(dir);
    *verdict = instance_run(options, viewer);
    if (options->ci)
        return verdict_exit_status(verdict);
    struct summary summary;
    summary_open(&summary, summary_dir(options->output.dir, options->output.id), options);
    listing_print(&summary, &verdict->triage);
    summary_close(&summary);
    return 0;
}

/* An instance that broke off may hold groups that no run of this job has checked. */
static void gather_groups(const struct options *options, const struct job_verdict *verdicts) {
    struct summary first;
    summary_open(&first, summary_dir(options->output.dir, options->output.id), options);
    for (unsigned i = 1; i < options->jobs; i++) {
        if (!verdicts[i].triage.open_classes)
            continue;
        char *id = jobs_instance_id(options, i);
        struct summary other;
        summary_open(&other, summary_dir(options->output.dir, id), options);
        groups_merge(&first, &other);
        summary_close(&other);
        free(id);
    }
    summary_close(&first);
}

struct job_result job_run(const struct options *options, const struct viewer *viewer) {
    struct job_verdict *verdicts = job_share_verdicts(options->jobs);
    struct job_result result;
    result.status = options->jobs > 1
                        ? jobs_run(options, (struct instance_main){run_instance, verdicts}, viewer)
                        : run_instance(verdicts, 0, options, viewer);
    result.verdict = verdicts[0];
    for (unsigned i = 1; i < options->jobs; i++)
        result.verdict = verdict_join(&result.verdict, &verdicts[i]);
    if (options->ci && options->jobs > 1)
        gather_groups(options, verdicts);
    if (options->ci)
        result.status = verdict_exit_status(&result.verdict);
    else
        fates_print(options->change, result.verdict.executions);
    job_free_verdicts(verdicts, options->jobs);
    return result;
}
