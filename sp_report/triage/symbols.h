/* symbols.h: function, file and line for the frames of a report, from
 * llvm-symbolizer or else addr2line. Each address is asked about once. */
#ifndef SP_REPORT_TRIAGE_SYMBOLS_H
#define SP_REPORT_TRIAGE_SYMBOLS_H

#include "sp_report/triage/report.h"

struct symbols;

/* Says so in a note if there is no symboliser; frames then stay as they are.
 * `keep_going` is asked a few times a second while one is at work. */
struct symbols *symbols_open(bool (*keep_going)(void *context), void *context);
void symbols_close(struct symbols *symbols);

/* Sets the places of the first `count` frames; they last until symbols_close().
 * Returns false if keep_going() cut that short. */
bool symbols_look_up(struct symbols *symbols, struct report *report, size_t count);

#endif
