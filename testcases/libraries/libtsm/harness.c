/* Gives a new terminal the input, as the output of a program that runs in it. */
#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>

/* The few declarations that we need, so that this file can be checked without the library. */
struct tsm_screen;
struct tsm_vte;
typedef void on_answer(struct tsm_vte *terminal, const char *bytes, size_t size, void *user);
int tsm_screen_new(struct tsm_screen **screen, void *log, void *log_user);
void tsm_screen_set_max_sb(struct tsm_screen *screen, unsigned lines);
void tsm_screen_clear_sb(struct tsm_screen *screen);
void tsm_screen_unref(struct tsm_screen *screen);
int tsm_vte_new(struct tsm_vte **terminal, struct tsm_screen *screen, on_answer *callback,
                void *user, void *log, void *log_user);
void tsm_vte_input(struct tsm_vte *terminal, const char *bytes, size_t size);
void tsm_vte_unref(struct tsm_vte *terminal);

enum { MAX_SIZE = 1024, SCROLLBACK_LINES = 4 };

static void discard(struct tsm_vte *terminal, const char *bytes, size_t size, void *user) {
    (void)terminal, (void)bytes, (void)size, (void)user;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    struct tsm_screen *screen;
    struct tsm_vte *terminal;
    if (tsm_screen_new(&screen, NULL, NULL) ||
        tsm_vte_new(&terminal, screen, discard, NULL, NULL, NULL))
        abort();
    tsm_screen_set_max_sb(screen, SCROLLBACK_LINES);
    tsm_vte_input(terminal, (const char *)data, size < MAX_SIZE ? size : MAX_SIZE);
    tsm_vte_unref(terminal);
    tsm_screen_clear_sb(screen); /* The screen would leak these lines. */
    tsm_screen_unref(screen);
    return 0;
}
