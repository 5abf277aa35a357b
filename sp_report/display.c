#include "sp_report/display.h"

#include "sp_base/alloc.h"
#include "sp_report/log.h"
#include "sp_report/screen.h"

#include <string.h>
#include <unistd.h>

#define FRAME_MS 200
#define SPEED_WINDOW_MS 2000

/* Lines thin out as the run grows: ten in a one-minute job, 300 a day later on. */
#define FIRST_LINE_GAP_MS 1000
#define LONGEST_LINE_GAP_MS 300000

static void show_ready(void *context, const struct status *status) {
    ((struct display *)context)->has_begun = true;
    log_ready(status);
}

static uint64_t gap_ms(const struct display *display, uint64_t now_ms) {
    if (display->on_screen)
        return FRAME_MS;
    uint64_t grown = display->options->debug ? 0 : MIN(now_ms / 2, LONGEST_LINE_GAP_MS);
    return MAX(grown, FIRST_LINE_GAP_MS);
}

static void show_progress(void *context, const struct status *status, bool last) {
    struct display *display = context;
    const struct options *options = display->options;
    double speed = last ? per_second(status->session_executions, status->session_ms)
                        : speedometer_read(&display->speed, status, SPEED_WINDOW_MS);
    if (!last && status->session_ms < display->due_ms)
        return;
    display->due_ms = status->session_ms + gap_ms(display, status->session_ms);
    if (display->on_screen)
        screen_draw(&(struct screen_frame){options, status, speed, display->colour}, last);
    else if (last || !options->quiet)
        log_progress(status, speed, options->debug);
    if (last && display->has_begun && !display->on_screen)
        log_outlook(options, status);
}

static bool is_set(const char *name) {
    const char *value = getenv(name);
    return value && *value;
}

static bool wants_screen(const struct options *options) {
    if (options->force_ui && !options->ci)
        return true;
    const char *terminal = getenv("TERM");
    return !options->no_ui && !options->debug && !options->target.show_output &&
           isatty(STDOUT_FILENO) && !(terminal && strcmp(terminal, "dumb") == 0);
}

struct viewer display_start(struct display *display, const struct options *options) {
    *display = (struct display){.options = options,
                                .on_screen = wants_screen(options),
                                .colour = !is_set("NO_COLOR") && !is_set("AFL_NO_COLOR")};
    display->due_ms = gap_ms(display, 0);
    log_start(options);
    return (struct viewer){show_ready, show_progress, display};
}
