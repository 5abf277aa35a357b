/* Calls the functions behind __AFL_INIT() and __AFL_LOOP(), and so has no signatures.
 * It loops only if it is given an argument. */
#include <stdio.h>

void __afl_manual_init(void);
int __afl_persistent_loop(unsigned count);

int main(int argc, char **argv) {
    fputs("set-up\n", stderr);
    __afl_manual_init();
    fputs("process\n", stderr);
    while (argc > 1 && __afl_persistent_loop(100))
        getchar();
    return 0;
}
