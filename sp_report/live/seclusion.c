#include "sp_report/live/seclusion.h"

#include "sp_base/alloc.h"
#include "sp_base/fail.h"
#include "sp_engine/exec/endpoint.h"
#include "sp_engine/exec/view.h"
#include "sp_engine/host/process.h"
#include "sp_engine/tool/runner.h"
#include "sp_report/live/listeners.h"

#include <errno.h>
#include <signal.h>
#include <sys/wait.h>
#include <unistd.h>

/* Neither is the status of die(). */
enum { JOB_FALSE = 0, JOB_TRUE = 2 };

static void require_free(const struct sp_endpoint *endpoint) {
    struct listeners all = listeners_find();
    for (size_t i = 0; i < all.count; i++)
        if (listener_is_at(&all.items[i], endpoint))
            die("Another program listens at %s, and the target cannot be kept apart from it.\n"
                "  Stop it, or give the target and --net another socket.",
                endpoint_text(endpoint));
    free(all.items);
}

/* Frees the reasons. */
static void tell_of(struct view_refusals refusals) {
    if (refusals.of_network)
        note("There is no private network here (%s), so the program uses this machine's: others "
             "can reach its ports, and it can reach theirs.",
             refusals.of_network);
    if (refusals.of_files)
        note("There is no private view of the files here (%s), so what the program writes or "
             "deletes is real.",
             refusals.of_files);
    free(refusals.of_files);
    free(refusals.of_network);
}

static _Noreturn void work(const struct view_request *view, bool is_alone, secluded_job *job,
                           void *context) {
    char *fault = is_alone ? view_enter(view) : NULL;
    if (fault)
        die("Cannot shut the program away: %s.\n  Try again, or set AFL_SP_REAL_FILES=1.", fault);
    bool result = job(context, is_alone);
    fflush(stdout);
    _exit(result ? JOB_TRUE : JOB_FALSE);
}

bool seclusion_run(const struct exec_config *target, secluded_job *job, void *context) {
    struct view_request view = {!target->real_files, runner_private_dir()};
    signal(SIGCHLD, SIG_DFL); /* If it was ignored, no status would be kept. */
    struct view_refusals refusals = view_negotiate(&view);
    bool is_alone = !refusals.of_network;
    tell_of(refusals);
    /* A path is the same in every network, and a server takes it over without asking. */
    bool has_path = target->net.transport == SP_UNIX && *target->net.path != '@';
    if (has_path ? !view.of_files : !is_alone)
        require_free(&target->net);
    fflush(stdout);
    pid_t child = process_fork_tied(SIGTERM);
    if (child == 0)
        work(&view, is_alone, job, context);
    int status = 0;
    while (waitpid(child, &status, 0) < 0 && errno == EINTR)
        kill(child, SIGTERM);
    if (WIFSIGNALED(status))
        die("The process that plays the session was ended: %s.\n  Check the free memory.",
            strsignal(WTERMSIG(status)));
    if (WEXITSTATUS(status) != JOB_TRUE && WEXITSTATUS(status) != JOB_FALSE)
        exit(1);
    return WEXITSTATUS(status) == JOB_TRUE;
}
