/* The input is a triage/summary.json out of a cache, which a job then reports on. */
#include "sp_report/ci/files.h"

#include <stdlib.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    json_t *root = summary_parse((struct bytes){data, size});
    if (!root)
        return 0;
    struct summary summary = {.root = root,
                              .groups = json_object_get(root, "groups"),
                              .dir = "/nonexistent",
                              .options = &(struct options){.fail_on = 1U << CLASS_CRASH}};
    const struct ci_suite suite = {"target", "target", {.ruling = RULING_FOUND}, &summary};
    summary_group(&summary, "a signature");
    const struct ci_job job = {&suite, 1, NULL};
    free(ci_junit(&job));
    free(ci_sarif(&job));
    free(ci_markdown(&job));
    json_decref(root);
    return 0;
}
