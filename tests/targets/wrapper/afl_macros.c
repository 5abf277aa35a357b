/* Uses every macro of AFL's, as C89 or as C++, beside the declarations that
 * harnesses write for themselves. Echoes its input. */
#include <stdio.h>
#include <unistd.h>

#if !defined(__AFL_LOOP) || !defined(__AFL_INIT) || !defined(_USE_IJON)
#error a macro is missing
#endif

#ifdef __cplusplus
extern "C" {
#endif
int __afl_persistent_loop(unsigned int);
void __afl_manual_init(void);
void __afl_coverage_interesting(unsigned char value, unsigned id);
extern unsigned char *__afl_fuzz_ptr;
void ijon_max(unsigned slot, unsigned long value);
unsigned ijon_hashstr(unsigned old, char *text);
int ijon_hashint(int old, int value);
#ifdef __cplusplus
}
#endif

__AFL_COVERAGE()
__AFL_FUZZ_INIT();
__AFL_COVERAGE_START_OFF();

int main(int argc, char **argv) {
    unsigned char *input;
    __AFL_INIT();
    input = __AFL_FUZZ_TESTCASE_BUF;
    while (__AFL_LOOP(1000)) {
        unsigned size = __AFL_FUZZ_TESTCASE_LEN;
        __AFL_COVERAGE_DISCARD();
        __AFL_COVERAGE_ON();
        __AFL_LSAN_OFF();
        fwrite(input, 1, size, stdout);
        __AFL_LSAN_ON();
        __afl_coverage_interesting(1, 1);
        ijon_max(ijon_hashstr(0, argv[0]), size);
        IJON_SET(ijon_hashint(argc, 1));
        __AFL_COVERAGE_OFF();
        if (__afl_fuzz_ptr && *__afl_fuzz_len == 0)
            __afl_coverage_discard();
        if (argc > 1)
            __AFL_COVERAGE_SKIP();
        __AFL_LEAK_CHECK();
    }
    return 0;
}
