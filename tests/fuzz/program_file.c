/* The input is a target's executable file. */
#include "sp_engine/exec/program.h"

#include <assert.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    struct program program = {0};
    bool is_elf = program_read_file(&program, (struct bytes){data, size});
    assert(is_elf || !program.instrumented);
    return 0;
}
