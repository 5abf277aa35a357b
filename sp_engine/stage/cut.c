#include "sp_engine/stage/cut.h"

#include "sp_base/alloc.h"

#include <string.h>

void cut_cell(struct evaluator *evaluator, struct attempt attempt, struct pool *pool,
              uint32_t index, bool mirrored, uint8_t *scratch) {
    struct bytes whole = pool_cell(pool, index)->input;
    whole.size = MIN(whole.size, evaluator_max_size(evaluator));
    whole.data = memcpy(scratch, whole.data, whole.size);
    attempt.listen = NULL;
    attempt.lineage = pool_cell(pool, index)->lineage;
    attempt.lineage.is_cut = true;
    evaluator_begin(evaluator, &attempt);
    /* Each round tries 1, 2, 4... bytes less in one batch, and the next looks only
     * between the shortest that worked and the longest below it that did not. */
    size_t fails = 0, works = whole.size;
    size_t likely = attempt.lineage.parent_size < works ? attempt.lineage.parent_size : 0;
    while (works - fails > 1 && !evaluator_stopped(evaluator)) {
        size_t reach = 1;
        while (reach * 2 < works - fails && reach < works - MIN(likely, works))
            reach *= 2;
        for (size_t less = reach; less > 0; less /= 2) {
            size_t size = works - less;
            evaluator_add(evaluator,
                          (struct bytes){whole.data + (mirrored ? whole.size - size : 0), size}, 0);
        }
        evaluator_flush(evaluator);
        size_t now = pool_cell(pool, index)->input.size;
        if (now >= works || now <= fails)
            break;
        if (works - now < reach)
            fails = works - 2 * (works - now);
        likely = now <= likely ? 0 : likely;
        works = now;
    }
    evaluator_end(evaluator);
    pool_mark_tight(pool, index);
}
