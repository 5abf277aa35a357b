/* display.h: shows a campaign on the screen in a terminal, else as paced log lines. */
#ifndef SP_REPORT_DISPLAY_H
#define SP_REPORT_DISPLAY_H

#include "sp_engine/host/jobs.h"

struct display {
    const struct options *options;
    bool on_screen, colour;
    bool has_begun; /* To fuzz. */
    struct speedometer speed;
    uint64_t due_ms;
};

/* Prints the first line. The viewer borrows `display`, which this fills. */
struct viewer display_start(struct display *display, const struct options *options);

#endif
