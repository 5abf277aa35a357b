#include "sp_report/screen.h"

#include "sp_base/alloc.h"
#include "sp_base/version.h"
#include "sp_report/figures.h"
#include "sp_report/outlook.h"

#include <stdarg.h>
#include <stdio_ext.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

#define ERASE_BELOW "\033[J"
#define ERASE_LINE_END "\033[K"
#define PLAIN "0"
#define BOLD "1"
#define DIM "2"
#define RED "1;31"
#define GREEN "32"
#define CYAN "1;36"

#define WIDEST 100
#define CELL_WIDTH 26
#define LABEL_WIDTH 10
#define BAR_WIDTH 10

struct canvas {
    FILE *out;
    bool colour;
    int width, height;
    int column, row;
};

/* Writes within `room` columns, padded to them; or with a room of 0, as it comes.
 * Only ASCII is let through, since the width of anything else is not known. */
__attribute__((format(printf, 4, 5))) static void put(struct canvas *canvas, const char *style,
                                                      int room, const char *format, ...) {
    char text[WIDEST + 1];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    int length = (int)strlen(text);
    room = MIN(room > 0 ? room : length, canvas->width - canvas->column);
    if (canvas->row >= canvas->height || room <= 0)
        return;
    if (canvas->colour)
        fprintf(canvas->out, "\033[%sm", style);
    for (int i = 0; i < room; i++)
        fputc(i >= length ? ' ' : text[i] < ' ' || text[i] > '~' ? '?' : text[i], canvas->out);
    if (canvas->colour)
        fputs("\033[m", canvas->out);
    canvas->column += room;
}

static void end_line(struct canvas *canvas) {
    if (canvas->row < canvas->height) {
        fputs(ERASE_LINE_END "\n", canvas->out);
        canvas->row++;
    }
    canvas->column = 0;
}

static void end_with_rule(struct canvas *canvas) {
    char rule[WIDEST + 1] = " ";
    memset(rule + 1, '-', WIDEST - 1);
    put(canvas, DIM, 0, "%s", rule);
    end_line(canvas);
}

/* Cells flow in as many columns as fit, up to three. */
static void put_label(struct canvas *canvas, const char *label) {
    if (canvas->column && canvas->column + CELL_WIDTH > MIN(canvas->width, 3 * CELL_WIDTH))
        end_line(canvas);
    put(canvas, DIM, LABEL_WIDTH + 2, "  %s", label);
}

#define CELL(label, style, ...)                                                                    \
    (put_label(canvas, label), put(canvas, style, CELL_WIDTH - LABEL_WIDTH - 2, __VA_ARGS__))
#define COUNT(number) (figure_count((double)(number)).text)

static void put_title(struct canvas *canvas, const struct options *options,
                      const struct status *status) {
    put(canvas, DIM, 0, "-- ");
    put(canvas, CYAN, 0, "afl-sp " AFL_SP_VERSION);
    put(canvas, BOLD, 0, "  %.40s", options->output.banner);
    if (options->jobs > 1)
        put(canvas, PLAIN, 0, " (%u instances)", options->jobs);
    else if (options->output.id)
        put(canvas, PLAIN, 0, " (%s)", options->output.id);
    put(canvas, PLAIN, 0, "  %s", status_mode(&status->target));
    end_with_rule(canvas);
}

/* The most wanted come first, for a terminal that has no room for the rest. */
static void put_figures(struct canvas *canvas, const struct status *status, double speed) {
    const struct totals *totals = &status->totals;
    CELL("time", BOLD, "%s", figure_time(totals->run_ms).text);
    CELL("edges", BOLD, "%s of %s", COUNT(status->edges_found), COUNT(status->target.edge_count));
    CELL("crashes", status->saved_crashes ? RED : BOLD, "%u", status->saved_crashes);
    CELL("speed", BOLD, "%s/s", COUNT(speed));
    CELL("last find", PLAIN, "%s", figure_age(totals->last_find).text);
    CELL("last one", PLAIN, "%s", figure_age(totals->last_crash).text);
    CELL("runs", PLAIN, "%s", COUNT(totals->executions));
    CELL("queue", PLAIN, "%s, %s new", COUNT(status->queue_size), COUNT(status->pending));
    CELL("hangs", PLAIN, "%u", status->saved_hangs);
    CELL("stage", PLAIN, "%s", status->stage ? status->stage : "");
    CELL("favoured", PLAIN, "%s", COUNT(status->favoured));
    CELL("timeout", PLAIN, "%u ms", status->timeout_ms);
    CELL("mean size", PLAIN, "%s bytes", COUNT(status->mean_input_size));
    CELL("imported", PLAIN, "%s", COUNT(totals->imported));
    double stability = status_stability(status);
    CELL("stability", stability < 85 ? RED : PLAIN, "%.1f%%", stability);
    end_line(canvas);
}

static void put_outlook(struct canvas *canvas, const struct screen_frame *frame) {
    char *line = outlook_line(frame->options, frame->status, (size_t)MAX(canvas->width - 2, 0));
    put(canvas, BOLD, 0, "  %s", line);
    end_line(canvas);
    free(line);
}

static void put_state_heading(struct canvas *canvas, const struct status *status) {
    put(canvas, DIM, 0, "-- ");
    put(canvas, CYAN, 0, "state");
    if (status->inferring)
        put(canvas, PLAIN, 0, "  epoch %u, %s variables, %s candidates, %.0f%% of the time",
            status->epoch, COUNT(status->variables), COUNT(status->candidates),
            100 * status->state_share);
    else
        put(canvas, PLAIN, 0, "  inference %s",
            status->target.native ? "is off" : "needs afl-sp-cc");
    end_with_rule(canvas);
}

static void put_feedbacks(struct canvas *canvas, const struct status *status) {
    bool wide = canvas->width >= 75;
    int name_width = MAX(canvas->width - (wide ? 38 + BAR_WIDTH : 13), 12);
    if (status->feedback_count && canvas->row + 2 < canvas->height) {
        put(canvas, DIM, name_width, "  feedback");
        put(canvas, DIM, 0, "%7s%6s%s", "cells", "share",
            wide ? "              runs edges  status" : "");
        end_line(canvas);
    }
    for (size_t i = 0; i < status->feedback_count; i++) {
        const struct feedback_status *feedback = &status->feedbacks[i];
        bool live = strcmp(feedback->status, "live") == 0;
        put(canvas, live ? BOLD : PLAIN, name_width, "  %s", feedback->name);
        put(canvas, PLAIN, 0, "%7s%5.0f%%", COUNT(feedback->cells), 100 * feedback->share);
        if (wide) {
            put(canvas, GREEN, BAR_WIDTH + 1, " %.*s", (int)(feedback->share * BAR_WIDTH + 0.5),
                "##########");
            put(canvas, PLAIN, 0, "%7s%6s", COUNT(feedback->executions),
                COUNT(feedback->edges_paid));
            put(canvas, live ? GREEN : DIM, 0, "  %s", feedback->status);
        }
        end_line(canvas);
    }
}

int screen_render(FILE *out, const struct screen_frame *frame, int columns, int rows) {
    struct canvas canvas = {
        .out = out, .colour = frame->colour, .width = MIN(columns - 1, WIDEST), .height = rows};
    /* In a low terminal, the figures leave the lower half to the feedbacks. */
    int for_state = frame->status->feedback_count ? rows / 2 : 0;
    canvas.height = rows - MIN(for_state, (int)frame->status->feedback_count + 2);
    put_title(&canvas, frame->options, frame->status);
    /* The outlook gets a row as soon as the first figures have theirs. */
    int for_outlook = canvas.height > 2;
    canvas.height -= for_outlook;
    put_figures(&canvas, frame->status, frame->speed);
    canvas.height += for_outlook;
    put_outlook(&canvas, frame);
    canvas.height = rows;
    put_state_heading(&canvas, frame->status);
    put_feedbacks(&canvas, frame->status);
    return canvas.row;
}

void screen_draw(const struct screen_frame *frame, bool last) {
    /* A job in the background would draw over the shell's prompt. */
    pid_t foreground = tcgetpgrp(STDOUT_FILENO);
    if (foreground > 0 && foreground != getpgrp() && !last)
        return;
    struct winsize size;
    if (ioctl(STDOUT_FILENO, TIOCGWINSZ, &size) != 0 || !size.ws_col || !size.ws_row)
        size = (struct winsize){.ws_row = 24, .ws_col = 80};
    /* Drawing over the panel flickers less than erasing it first. */
    if (__fpending(stdout) == strlen(ERASE_BELOW))
        __fpurge(stdout);
    fflush(stdout);

    char *text;
    size_t length;
    FILE *out = must(open_memstream(&text, &length));
    /* The cursor rests on an empty line, where a typed ^C does no harm. */
    fputs("\r" ERASE_LINE_END "\n", out);
    int lines = 1 + screen_render(out, frame, size.ws_col, size.ws_row - 2);
    fputs(ERASE_BELOW, out);
    if (!last)
        fprintf(out, "\033[%dA", lines);
    fclose(out);
    write_all(STDOUT_FILENO, text, length);
    free(text);
    /* This waits in stdout's buffer, to go out ahead of the next message or at exit. */
    if (!last)
        fputs(ERASE_BELOW, stdout);
}
