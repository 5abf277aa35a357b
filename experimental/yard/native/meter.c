/* Counts a harness's executions and their bytes, in the same way under every fuzzer. It is built
 * without instrumentation, and the harness's entry point is renamed so that this one is called. */
#include <fcntl.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

int metered_harness(const uint8_t *data, size_t size);

/* meters.py makes the file and reads this layout. */
static struct meter { uint64_t executions, bytes; } unread, *meter = &unread;

__attribute__((constructor)) static void open_meter(void) {
    const char *path = getenv("YARD_METER");
    if (!path)
        return;
    int fd = open(path, O_RDWR);
    meter = mmap(NULL, sizeof *meter, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
    if (meter == MAP_FAILED) {
        perror(path);
        exit(1);
    }
    close(fd);
}

/* Present in programs on the state meter, and in their hinted builds. */
__attribute__((weak)) void meter_begin(void);
__attribute__((weak)) void hint_begin(void);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    if (meter_begin)
        meter_begin();
    if (hint_begin)
        hint_begin();
    meter->executions++;
    meter->bytes += size;
    return metered_harness(data, size);
}
