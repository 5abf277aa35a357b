/* One command a line. The last line needs no end, and no compare shows what lines are split at. */
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    static const char *const commands[] = {"forward", "backward", "stay", "jump"};
    char text[1024] = "";
    memcpy(text, data, size < sizeof text ? size : sizeof text - 1);
    int rung = 0;
    for (char *line = strtok(text, "\n"); line; line = strtok(NULL, "\n")) {
        if (strcmp(line, commands[(rung * rung / 3 + rung / 7) % 4]) != 0)
            return 0;
        if (++rung == 60)
            abort();
    }
    return 0;
}
