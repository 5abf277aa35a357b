/* Takes the place of gate/, rewind/ and net/, which are for x86-64. */
#include "sp_runtime/net/net.h"
#include "sp_runtime/rewind/rewind.h"

void sp_rewind_prepare(void) {}

void sp_rewind_begin(const struct sp_input_file *file) {
    (void)file;
    sp_rt.shared->work.rewinding.obstacle = SP_OBSTACLE_CPU;
}

void sp_rewind_end(void) {}

void sp_net_start(void) {
    sp_net_fail(SP_NET_CPU);
}
