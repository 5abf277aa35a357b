/* In an object of its own, so that a program with another main, and perhaps no
 * LLVMFuzzerTestOneInput, can call LLVMFuzzerRunDriver. */
#include "sp_runtime/driver/libfuzzer.h"

SP_OPTIONAL int main(int argc, char **argv) {
    return LLVMFuzzerRunDriver(&argc, &argv, LLVMFuzzerTestOneInput);
}
