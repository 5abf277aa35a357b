/* Each line with a comment must be reported as that says, for the inputs "a" and "c". Most of
 * them leave no instruction once the program is optimised. */
#include <setjmp.h>
#include <stddef.h>
#include <stdint.h>

volatile int sink;

struct link {
    struct link *next;
};

struct link *volatile empty_list;

#define CHECK(condition)                                                                           \
    do {                                                                                           \
        if (!(condition))                                                                          \
            goto failed;                                                                           \
    } while (0)

static int kind_of(uint8_t letter) {
    if (letter == 'a')
        return -1; /* Runs. */
    sink = 1;      /* Runs. */
    if (letter == 'b')
        return -2; /* Never runs. */
    sink = 2;      /* Runs. */
    return 0;
}

static void only_inlined(void) {
    sink = 3; /* Never runs. */
}

__attribute__((noinline)) static const char *name_of(uint8_t letter) {
    switch (letter) {
    case 'a':
        return "first"; /* Runs. */
    case 'b':
        return "second"; /* Never runs. */
    case 'c':
        return "third"; /* Runs. */
    default:
        return NULL; /* Never runs. */
    }
}

__attribute__((noinline)) static void walk(void) {
    for (const struct link *at = empty_list; at; at = at->next)
        sink = 4; /* Never runs. */
}

__attribute__((noinline)) static int check(uint8_t letter) {
    CHECK(letter >= 'a');
    sink = 5; /* Runs. */
    CHECK(letter < 'x');
    return 1; /* Runs. */
failed:
    sink = 6; /* Never runs. */
    return 0;
}

static jmp_buf rescue;

__attribute__((noinline)) static void give_up_unless(int fine) {
    if (!fine)
        longjmp(rescue, 1);
}

__attribute__((noinline)) static void after_giving_up(void) {
    sink = 8; /* Never runs. */
}

__attribute__((noinline)) static void attempt(void) {
    if (setjmp(rescue))
        return;
    give_up_unless(empty_list != NULL);
    after_giving_up();
}

int LLVMFuzzerInitialize(int *argc, char ***argv) {
    (void)argc, (void)argv;
    sink = 7; /* Runs. */
    return 0;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    /* So no mutant gets further than the two inputs do. */
    if (size != 1 || (data[0] != 'a' && data[0] != 'c'))
        return 0;
    volatile uint8_t letter = data[0];
    sink = kind_of(letter) + *name_of(letter) + check(letter);
    if (letter == 'z')
        only_inlined(); /* Never runs. */
    walk();             /* Runs. */
    attempt();
    return 0;
}
