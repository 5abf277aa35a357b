/* Any bytes as each file that afl-sp-report reads as text, and the reports made of them. */
#include "sp_base/alloc.h"
#include "sp_report/explain/explain.h"
#include "sp_report/explain/readers.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    setenv("PATH", "/nowhere", 1); /* Each sketch is made, but no process is started for it. */
    struct findings *findings = xcalloc(1, sizeof *findings);
    file_reader *const readers[] = {read_state, read_plot, read_crash_groups};
    for (size_t i = 0; i < ARRAY_LEN(readers); i++) {
        struct instance *instance =
            register_add(&findings->instances, NULL, xcalloc(1, sizeof *instance));
        instance->name = "instance";
        readers[i](findings, instance, "out", (struct bytes){data, size});
    }
    char *text = NULL;
    size_t length = 0;
    FILE *out = must(open_memstream(&text, &length));
    const struct survey survey = {0};
    explain(out, findings, &survey, &(struct explain_options){.dir = "out", .html = true});
    fflush(out);
    if (strstr(text, "<script"))
        abort();
    explain(out, findings, &survey, &(struct explain_options){.dir = "out"});
    explain(out, findings, &survey, &(struct explain_options){.dir = "out", .all = true});
    explain(out, findings, NULL, &(struct explain_options){.dir = "out", .pattern = "*"});
    explain_annotations(out, findings, NULL);
    fclose(out);
    free(text);
    findings_free(findings);
    return 0;
}
