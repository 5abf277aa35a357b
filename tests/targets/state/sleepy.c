/* A ladder on which one input hangs the program, the first that gets some way up. */
#include <fcntl.h>
#include <stdint.h>
#include <stdlib.h>
#include <unistd.h>

static unsigned sum_of(const uint8_t *data, size_t size) {
    unsigned sum = 0;
    for (size_t at = 0; at < size; at++)
        sum = sum * 31 + data[at];
    return sum;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    int rung = 0;
    for (size_t at = 0; at < size && data[at] % 8 == (rung * rung / 3 + rung / 7) % 8; at++)
        rung++;
    if (rung < 60)
        return 0;
    unsigned mine = sum_of(data, size), first = mine;
    int fd = open(getenv("FIRST_TO_ARRIVE"), O_RDWR | O_CREAT, 0600);
    if (read(fd, &first, sizeof first) == 0 && write(fd, &mine, sizeof mine) < 0)
        abort();
    close(fd);
    if (first == mine)
        pause();
    return 0;
}
