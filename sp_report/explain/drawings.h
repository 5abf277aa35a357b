/* drawings.h: the figures of the HTML page, as inline SVG. */
#ifndef SP_REPORT_EXPLAIN_DRAWINGS_H
#define SP_REPORT_EXPLAIN_DRAWINGS_H

#include "sp_report/explain/machine.h"
#include "sp_report/explain/page.h"

/* Edges, states and the scheduler's share over time, with a line for each instance. */
void draw_course(FILE *out, const struct findings *findings);

/* Returns NULL, or draws nothing and returns a sentence with the cause and the cure. */
const char *draw_machine(FILE *out, const struct machine *machine);

/* The feedback's map must not be empty. */
void draw_map(FILE *out, const struct found_feedback *feedback);

#endif
