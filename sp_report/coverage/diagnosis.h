/* diagnosis.h: says in words why no input went through a door, and what would probably open it. */
#ifndef SP_REPORT_COVERAGE_DIAGNOSIS_H
#define SP_REPORT_COVERAGE_DIAGNOSIS_H

#include "sp_engine/source/hidden.h"
#include "sp_engine/source/operands.h"

struct diagnosis;

/* Borrows all. `file_names` are by the graph's numbers for files. */
struct diagnosis *diagnosis_new(const struct reach *reach, const struct hidden *hidden,
                                const struct operands *operands, const char *const *file_names);
void diagnosis_free(struct diagnosis *diagnosis);

/* The block that a door is listed under, and its place: that of the test, or else of the function
 * that was never called. */
uint32_t door_block(const struct graph *graph, const struct door *door);
struct source_line door_place(const struct graph *graph, const struct door *door);

/* The number of the first line behind a door that is listed under a test of the same file; or 0. */
uint32_t door_next_line(const struct graph *graph, const struct door *door);

/* The caller frees each text. They hold the target's words. */
char *diagnosis_test(const struct diagnosis *diagnosis, const struct door *door);
char *diagnosis_values(const struct diagnosis *diagnosis, const struct door *door);
char *diagnosis_cure(const struct diagnosis *diagnosis, const struct door *door);

#endif
