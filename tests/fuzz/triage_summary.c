/* The input is a triage/summary.json out of a cache, which a job then reports on. */
#include "sp_report/triage/ci_files.h"

#include <stdlib.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    json_t *root = summary_parse((struct bytes){data, size});
    if (!root)
        return 0;
    struct summary summary = {.root = root,
                              .groups = json_object_get(root, "groups"),
                              .dir = "/nonexistent",
                              .target = &(struct exec_config){.argv = (char *[]){"target", NULL}}};
    const struct ci_job job = {.name = "target", .finished = true};
    summary_group(&summary, "a signature");
    free(ci_junit(&summary, &job));
    free(ci_sarif(&summary, &job));
    json_decref(root);
    return 0;
}
