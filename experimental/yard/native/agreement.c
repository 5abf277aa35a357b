/* usage: agreement CORPUS INPUT_FILE TARGET... Replays a corpus rewound, and then twice in fresh
 * processes. Prints how many inputs there are, how many were rewound, how many gave the same counts
 * and exit status both times when fresh, and how many of those gave others when rewound. */
#include "sp_base/alloc.h"
#include "sp_base/fail.h"
#include "sp_base/files.h"
#include "sp_engine/exec/exec.h"

#include <stdio.h>

struct print {
    uint64_t hash;
    bool rewound;
};

static bool take_print(void *context, const struct exec_result *result) {
    struct print *print = context;
    *print = (struct print){result->outcome << 16 | result->signal << 8 | result->exit_code,
                            result->rewound};
    for (size_t i = 0; i < result->hit_count && result->outcome != EXEC_TIMEOUT; i++)
        print->hash = sp_mix(print->hash + result->hits[i]);
    return true;
}

static struct print *replay(struct executor *executor, const struct names *paths, unsigned flags) {
    struct print *prints = xcalloc(paths->count, sizeof *prints);
    for (size_t i = 0; i < paths->count; i++) {
        struct bytes input;
        input.data = file_read(paths->items[i], 1 << 20, &input.size, NULL);
        if (!input.data)
            die("cannot read '%s'", paths->items[i]);
        exec_add(executor, input);
        exec_run(executor, EXEC_REPORT_ALL | flags, take_print, &prints[i]);
        free((void *)input.data);
    }
    return prints;
}

int main(int argc, char **argv) {
    struct names paths;
    if (argc < 4 || !dir_walk(argv[1], &paths))
        die("usage: %s CORPUS INPUT_FILE TARGET...", argv[0]);
    struct executor *executor = exec_open(
        &(struct exec_config){.argv = argv + 3, .input_path = argv[2], .rewind = REWIND_ON});
    struct print *rewound = replay(executor, &paths, 0);
    struct print *fresh = replay(executor, &paths, EXEC_FORKED);
    struct print *again = replay(executor, &paths, EXEC_FORKED);
    exec_close(executor);
    size_t were_rewound = 0, stable = 0, differing = 0;
    for (size_t i = 0; i < paths.count; i++) {
        were_rewound += rewound[i].rewound;
        stable += fresh[i].hash == again[i].hash;
        if (fresh[i].hash == again[i].hash && rewound[i].hash != fresh[i].hash && ++differing)
            fprintf(stderr, "%s differs\n", paths.items[i]);
    }
    printf("%zu %zu %zu %zu\n", paths.count, were_rewound, stable, differing);
    free(rewound);
    free(fresh);
    free(again);
    return 0;
}
