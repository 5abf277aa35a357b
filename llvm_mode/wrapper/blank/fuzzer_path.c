/* Goes into harnesses, not into the wrapper. */
#include "llvm_mode/wrapper/fuzzer_path.h"

const char __sp_fuzzer_path[FUZZER_PATH_ROOM] = FUZZER_PATH_BLANK;
