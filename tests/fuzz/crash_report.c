/* The input is what a crashing target printed. */
#include "sp_base/escape.h"
#include "sp_report/triage/stack.h"

#include <assert.h>
#include <jansson.h>
#include <stdlib.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    struct report report;
    report_parse(&report, (struct bytes){data, size});
    assert(report.crash_depth <= report.frame_count);
    free(stack_signature(&report));
    free(stack_title(&report));

    char *text = report_render(&report);
    json_t *valid = json_string(text);
    assert(valid);
    json_decref(valid);
    free(escape_for_xml(text));
    free(escape_for_shell(text));
    free(escape_for_uri(text));
    free(text);
    report_free(&report);
    return 0;
}
