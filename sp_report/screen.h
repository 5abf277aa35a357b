/* screen.h: the status screen, a panel drawn below what was printed so far.
 *
 * It changes no mode of the terminal, so nothing needs restoring, even after a
 * kill. Whatever is printed on stdout next takes the panel's place, so messages
 * stay readable above it and in the scrollback. */
#ifndef SP_REPORT_SCREEN_H
#define SP_REPORT_SCREEN_H

#include "sp_engine/options/options.h"
#include "sp_engine/output/status.h"

#include <stdio.h>

struct screen_frame {
    const struct options *options;
    const struct status *status;
    double speed; /* Executions a second. */
    bool colour;
};

/* Draws at the terminal's present size. The last frame is left standing. */
void screen_draw(const struct screen_frame *frame, bool last);

/* Writes at most `rows` lines, each narrower than `columns`, and returns their number. */
int screen_render(FILE *out, const struct screen_frame *frame, int columns, int rows);

#endif
