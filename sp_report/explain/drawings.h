/* drawings.h: the figures of the HTML page, as inline SVG. */
#ifndef SP_REPORT_EXPLAIN_DRAWINGS_H
#define SP_REPORT_EXPLAIN_DRAWINGS_H

#include "sp_report/explain/findings.h"
#include "sp_report/explain/page.h"

#define GRAPH_NODE_LIMIT 128

/* Edges, states and the scheduler's share over time, with a line for each instance. */
void draw_course(FILE *out, const struct findings *findings);

/* The variable must have transitions, and at most GRAPH_NODE_LIMIT values. */
void draw_transitions(FILE *out, const struct found_variable *variable);

/* The feedback's map must not be empty. */
void draw_map(FILE *out, const struct found_feedback *feedback);

#endif
