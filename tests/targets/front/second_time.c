/* Fails on an input that begins with '!', but only from the second time that it sees one, which
 * is when the fuzzer calibrates it. It crashes once, or with HANG set hangs on that run and the
 * next. A file counts the runs, so that the count outlives the process. */
#include <fcntl.h>
#include <stdint.h>
#include <stdlib.h>
#include <unistd.h>

static off_t count_run(void) {
    int fd = open("runs", O_CREAT | O_WRONLY | O_APPEND, 0600);
    off_t runs = write(fd, "x", 1) == 1 ? lseek(fd, 0, SEEK_CUR) : 0;
    close(fd);
    return runs;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    if (size == 0 || data[0] != '!')
        return 0;
    off_t runs = count_run();
    if (getenv("HANG")) {
        if (runs == 2 || runs == 3)
            pause();
    } else if (runs == 2) {
        abort();
    }
    return 0;
}
