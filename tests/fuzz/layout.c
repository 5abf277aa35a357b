/* Any bytes as the answer of Graphviz's dot. One that is taken has a whole curve for each arrow. */
#include "sp_report/explain/layout.h"
#include "sp_base/alloc.h"

#include <math.h>
#include <stdint.h>
#include <string.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    const struct arrow arrows[] = {{.from = 0, .to = 1}, {.from = 1, .to = 0}};
    struct layout layout = {.boxes = xcalloc(2, sizeof(struct box)),
                            .arrows = xmemdup(arrows, sizeof arrows),
                            .box_count = 2,
                            .arrow_count = ARRAY_LEN(arrows)};
    char *plain = must(strndup((const char *)data, size));
    bool is_whole = layout_read(&layout, plain);
    for (size_t i = 0; is_whole && i < layout.arrow_count; i++) {
        const struct arrow *arrow = &layout.arrows[i];
        if (arrow->point_count < 4 || arrow->point_count % 3 != 1 ||
            !isfinite(arrow->points[arrow->point_count - 1].y))
            abort();
    }
    free(plain);
    layout_free(&layout);
    return 0;
}
