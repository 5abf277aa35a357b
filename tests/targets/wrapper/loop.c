/* The usual persistent loop, which does the same for the same input. */
__AFL_FUZZ_INIT();
int depth;

int main(void) {
    __AFL_INIT();
    unsigned char *data = __AFL_FUZZ_TESTCASE_BUF;
    while (__AFL_LOOP(100)) {
        unsigned size = __AFL_FUZZ_TESTCASE_LEN;
        depth = 0;
        for (unsigned i = 0; i < size && i < 40; i++)
            if (data[i] == '(')
                depth++;
            else if (data[i] == ')' && depth)
                depth--;
    }
}
