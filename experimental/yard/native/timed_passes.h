/* What the two replay speed programs share: the corpus in memory, and the stopwatch. */
#pragma once

#include <stdio.h>
#include <stdlib.h>

#include "sp_base/alloc.h"
#include "sp_base/fail.h"
#include "sp_base/files.h"
#include "sp_base/monotonic.h"
#include "sp_mutate/bytes.h"

typedef void corpus_pass(const struct bytes *inputs, size_t count, void *context);

/* Prints executions per second. The first pass is not timed: in it every input is news. */
static inline void time_passes(const char *folder, const char *seconds, corpus_pass *pass,
                               void *context) {
    struct names paths;
    if (!dir_walk(folder, &paths) || !paths.count)
        die("there is no corpus in '%s'", folder);
    struct bytes *inputs = xcalloc(paths.count, sizeof *inputs);
    for (size_t i = 0; i < paths.count; i++) {
        inputs[i].data = file_read(paths.items[i], 1 << 20, &inputs[i].size, NULL);
        if (!inputs[i].data)
            die("cannot read '%s'", paths.items[i]);
    }
    pass(inputs, paths.count, context);

    double wanted = strtod(seconds, NULL), elapsed, executions = 0;
    uint64_t start = monotonic_ns();
    do {
        pass(inputs, paths.count, context);
        executions += (double)paths.count;
        elapsed = (double)(monotonic_ns() - start) / 1e9;
    } while (elapsed < wanted);
    printf("%.0f\n", executions / elapsed);
}
