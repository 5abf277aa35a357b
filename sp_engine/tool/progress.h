/* progress.h: a line every few seconds on how far a long piece of work has come. */
#ifndef SP_ENGINE_TOOL_PROGRESS_H
#define SP_ENGINE_TOOL_PROGRESS_H

#include <stddef.h>
#include <stdint.h>

struct progress {
    size_t done, total;
    uint64_t began_ns, shown_ns;
};

struct progress progress_begin(size_t total);

/* Counts inputs that have run. Accepts NULL, for work that is not shown. */
void progress_add(struct progress *progress, size_t done);

#endif
