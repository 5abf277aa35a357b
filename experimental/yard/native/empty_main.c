/* Does nothing, so that a run costs only the fork and what the fuzzer adds. */
int main(void) {
    return 0;
}
