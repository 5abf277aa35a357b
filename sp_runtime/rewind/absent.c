/* Takes the place of the rest of this folder, which is for x86-64. */
#include "sp_runtime/rewind/rewind.h"

void sp_rewind_prepare(void) {}

void sp_rewind_begin(const struct sp_input_file *file) {
    (void)file;
    sp_rt.shared->work.rewinding.obstacle = SP_OBSTACLE_CPU;
}

void sp_rewind_end(void) {}
