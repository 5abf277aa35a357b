/* Many rooms that are alike, each with enough branches to be worth a fuzzer's time, and a cellar
 * behind one of them. With ROOMS_TALLY set, the runs that enter that room are counted in that file.
 */
#include <fcntl.h>
#include <stdint.h>
#include <stdlib.h>
#include <sys/mman.h>

volatile int sink;
static uint64_t unshared, *tally = &unshared;

#define BIT(n)                                                                                     \
    if (data[1] >> (n)&1)                                                                          \
        sink++;
#define ROOM(n)                                                                                    \
    if (data[0] == (n)) {                                                                          \
        BIT(0) BIT(1) BIT(2) BIT(3)                                                                \
    }
#define FOUR(n) ROOM(4 * (n)) ROOM(4 * (n) + 1) ROOM(4 * (n) + 2) ROOM(4 * (n) + 3)
#define ALL_ROOMS() FOUR(0) FOUR(1) FOUR(2) FOUR(3) FOUR(4) FOUR(5) FOUR(6) FOUR(7)

__attribute__((noinline)) static void cellar(const uint8_t *data) {
    unsigned width = data[1] << 8 | data[2];
    if (data[3] > 200)
        return;
    sink = width > 9 ? 1 : 0;
    if (data[3] == 255)
        __builtin_trap();
}

int LLVMFuzzerInitialize(int *argc, char ***argv) {
    (void)argc, (void)argv;
    const char *path = getenv("ROOMS_TALLY");
    if (path)
        tally =
            mmap(NULL, sizeof *tally, PROT_READ | PROT_WRITE, MAP_SHARED, open(path, O_RDWR), 0);
    return 0;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    static int depth;
    if (size < 4)
        return 0;
    /* State that competes with the cellar's for time. */
    depth = 0;
    for (size_t i = 4; i < size; i++)
        if (data[i] == '(')
            depth++;
        else if (data[i] == ')' && depth > 0)
            depth--;
    ALL_ROOMS();
    if (data[0] == 'z') {
        ++*tally;
        cellar(data);
    }
    return 0;
}
