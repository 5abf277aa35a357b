/* Uses each macro of the prelude that has variables of its own. */
#include <stddef.h>

__AFL_FUZZ_INIT();

static volatile int sink;

int main(void) {
    __AFL_INIT();
    const unsigned char *data = __AFL_FUZZ_TESTCASE_BUF;
    while (__AFL_LOOP(10000)) {
        size_t size = __AFL_FUZZ_TESTCASE_LEN;
        int height = 0;
        for (size_t i = 0; i < size && i < 16; i++) {
            height += data[i] % 2 ? 1 : -1;
            if (height == 3)
                IJON_CTX(sink = 1);
        }
        IJON_MAX(height > 0, height > 1, height > 2);
    }
    return 0;
}
