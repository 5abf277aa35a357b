#include "sp_engine/stage/cut.h"

#include "sp_base/alloc.h"

#include <string.h>

void cut_cell(struct runner *runner, struct attempt attempt, struct pool *pool, uint32_t index,
              bool mirrored, uint8_t *scratch) {
    struct bytes whole = pool_cell(pool, index)->input;
    whole.size = MIN(whole.size, runner_max_size(runner));
    whole.data = memcpy(scratch, whole.data, whole.size);
    attempt.listen = NULL;
    attempt.lineage = pool_cell(pool, index)->lineage;
    attempt.lineage.is_cut = true;
    runner_begin(runner, &attempt);
    /* Each round tries 1, 2, 4... bytes less in one batch, and the next looks only
     * between the shortest that worked and the longest below it that did not. */
    size_t fails = 0, works = whole.size;
    size_t likely = attempt.lineage.parent_size < works ? attempt.lineage.parent_size : 0;
    while (works - fails > 1 && !runner_stopped(runner)) {
        size_t reach = 1;
        while (reach * 2 < works - fails && reach < works - MIN(likely, works))
            reach *= 2;
        for (size_t less = reach; less > 0; less /= 2) {
            size_t size = works - less;
            runner_add(runner,
                       (struct bytes){whole.data + (mirrored ? whole.size - size : 0), size}, 0);
        }
        runner_flush(runner);
        size_t now = pool_cell(pool, index)->input.size;
        if (now >= works || now <= fails)
            break;
        if (works - now < reach)
            fails = works - 2 * (works - now);
        likely = now <= likely ? 0 : likely;
        works = now;
    }
    runner_end(runner);
    pool_mark_tight(pool, index);
}
