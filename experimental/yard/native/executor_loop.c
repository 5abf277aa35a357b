/* usage: executor_loop CORPUS SECONDS INPUT_FILE TARGET. Replays through afl-fuzz's executor, with
 * all that fuzzing pays but mutation: batches, copies, timeouts and the test for new edges. */
#include "sp_engine/exec/exec.h"
#include "timed_passes.h"

static bool go_on(void *context, const struct exec_result *result) {
    (void)context, (void)result;
    return true;
}

static void run_in_batches(const struct bytes *inputs, size_t count, void *executor) {
    for (size_t next = 0; next < count;) {
        while (next < count && exec_add(executor, inputs[next]))
            next++;
        exec_run(executor, 0, go_on, NULL);
    }
}

int main(int argc, char **argv) {
    if (argc != 5)
        die("usage: %s CORPUS SECONDS INPUT_FILE TARGET", argv[0]);
    struct executor *executor =
        exec_open(&(struct exec_config){.argv = argv + 4, .input_path = argv[3]});
    time_passes(argv[1], argv[2], run_in_batches, executor);
    exec_close(executor);
    return 0;
}
