/* The macros of afl-sp.h have variables of their own, which are not the program's. */
__AFL_FUZZ_INIT();

unsigned char *__afl_fuzz_ptr;
unsigned *__afl_fuzz_len;

void subject(const char *text) {
    unsigned size = __AFL_FUZZ_TESTCASE_LEN;
    __afl_fuzz_alt[0] = text[size];
    __afl_sharedmem_fuzzing = 0;
}
