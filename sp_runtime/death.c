/* Notes where a sanitizer ended a run. Edges alone cannot tell two bugs apart if earlier crashes
 * ran through the code of both. */
#include "sp_runtime/death.h"

#include "sp_runtime/harness.h"

/* About half of these are the sanitizer's own. */
#define FRAMES 8
#define SMALLEST_PAGE 4096

/* Each sanitizer brings the unwinder with it. */
SP_OPTIONAL int _Unwind_Backtrace(int (*visit)(void *frame, void *context), void *context);
SP_OPTIONAL uintptr_t _Unwind_GetIP(void *frame);

struct walk {
    uint64_t hash;
    int frames;
};

/* Only the place within a page is the same in every process. */
static int visit(void *frame, void *context) {
    struct walk *walk = context;
    walk->hash = sp_mix(walk->hash + _Unwind_GetIP(frame) % SMALLEST_PAGE);
    return ++walk->frames == FRAMES;
}

void __sp_harness_note_death(void) {
    struct walk walk = {0};
    if (sp_rt.host != SP_HOST_NATIVE || !_Unwind_Backtrace || !_Unwind_GetIP)
        return;
    _Unwind_Backtrace(visit, &walk);
    sp_rt.shared->work.run.death_site = sp_cell_key(walk.hash);
}

void sp_death_watch(void) {
    if (__sanitizer_set_death_callback)
        __sanitizer_set_death_callback(__sp_harness_note_death);
}
