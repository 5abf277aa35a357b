#include "sp_report/ci/files.h"

#include "sp_engine/output/disk.h"

#include <stdlib.h>

#define JUNIT_FILE "junit.xml"
#define SARIF_FILE "crashes.sarif"

void ci_files_write(const char *dir, const struct ci_suite *suites, size_t count) {
    char *junit = ci_junit(suites, count), *sarif = ci_sarif(suites, count);
    summary_write(dir, JUNIT_FILE, junit);
    summary_write(dir, SARIF_FILE, sarif);
    free(junit);
    free(sarif);
}

void ci_files_remove(const char *dir) {
    disk_remove(dir, "triage/" JUNIT_FILE);
    disk_remove(dir, "triage/" SARIF_FILE);
}
