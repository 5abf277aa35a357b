/* Stops for good at the moment that STALL names, and leaves a file of that name to say so. */
#include <fcntl.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static int is_wanted(const char *moment) {
    const char *wanted = getenv("STALL");
    return wanted && strcmp(wanted, moment) == 0;
}

static void stall_at(const char *moment, int reached) {
    if (!reached || !is_wanted(moment))
        return;
    close(creat(moment, 0600));
    for (;;)
        pause();
}

/* Whether some process has come by here before. */
static int is_repeat(const char *place) {
    int fd = open(place, O_CREAT | O_EXCL | O_WRONLY, 0600);
    return fd < 0 || close(fd) != 0;
}

static int executed_anew;

__attribute__((constructor(101))) static void start(void) {
    executed_anew = is_repeat("started");
    stall_at("start", 1);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    int is_seed = size == 1 && data[0] == 'a';
    stall_at("seed", is_seed);
    stall_at("calibration", is_seed && is_repeat("seeded"));
    /* The target is executed anew between two rounds of tracing. */
    stall_at("tracing", executed_anew);
    /* Each of these comes first under the short timeout, or as a plain crash. */
    if (size > 0 && data[0] == 'h' && is_wanted("hang")) {
        stall_at("hang", is_repeat("hung"));
        pause();
    }
    if (size > 0 && data[0] == '!' && is_wanted("triage")) {
        stall_at("triage", executed_anew);
        abort();
    }
    return 0;
}
