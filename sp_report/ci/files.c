#include "sp_report/ci/files.h"

#include "sp_base/alloc.h"
#include "sp_engine/output/disk.h"

static const struct {
    const char *name;
    char *(*make)(const struct ci_job *job);
} files[] = {{"junit.xml", ci_junit}, {"crashes.sarif", ci_sarif}, {"summary.md", ci_markdown}};

struct job_verdict ci_verdict(const struct ci_suite *suites, size_t count) {
    struct job_verdict sum = suites[0].verdict;
    for (size_t i = 1; i < count; i++)
        sum = verdict_join(&sum, &suites[i].verdict);
    return sum;
}

void ci_files_write(const char *dir, const struct ci_suite *suites, size_t count,
                    const struct change *change) {
    struct fates fates = {0};
    if (change)
        fates = fates_describe(change, ci_verdict(suites, count).executions);
    for (size_t i = 0; i < ARRAY_LEN(files); i++) {
        char *text = files[i].make(&(struct ci_job){suites, count, change ? &fates : NULL});
        summary_write(dir, files[i].name, text);
        free(text);
    }
    fates_free(&fates);
}

void ci_files_remove(const char *dir) {
    for (size_t i = 0; i < ARRAY_LEN(files); i++) {
        char *name = xformat("triage/%s", files[i].name);
        disk_remove(dir, name);
        free(name);
    }
}
