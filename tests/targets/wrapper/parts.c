/* Calls the function that its argument's first letter names. */
static volatile int sink;

#define PART(name)                                                                                 \
    __attribute__((noinline)) void name(const char *text) {                                        \
        if (text[1] == 'y')                                                                        \
            sink = 1;                                                                              \
    }

PART(part_alpha)
PART(part_beta)
__attribute__((no_sanitize("coverage"))) PART(part_quiet)

    int main(int argc, char **argv) {
    (argv[1][0] == 'a' ? part_alpha : argv[1][0] == 'b' ? part_beta : part_quiet)(argv[1]);
    return 0;
}
