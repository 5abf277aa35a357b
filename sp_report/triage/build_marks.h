/* build_marks.h: what a build must have for a clean run of a group's input to mean that the bug is
 * gone. A cache may be shared with another harness, or with a build that lacks the sanitizer. */
#ifndef SP_REPORT_TRIAGE_BUILD_MARKS_H
#define SP_REPORT_TRIAGE_BUILD_MARKS_H

#include "sp_report/triage/group.h"

/* Call once the group is described. */
void build_marks_record(json_t *group, const struct exec_config *target, bool by_sanitizer);

/* Returns NULL, or a static phrase for how the present target differs. */
const char *build_marks_differ(const json_t *group, const struct exec_config *target,
                               const struct exec_info *info);

#endif
