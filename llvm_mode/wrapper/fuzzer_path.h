/* fuzzer_path.h: how the wrapper tells a harness's driver where afl-fuzz is. It links a copy of
 * blank/fuzzer_path.c's object, with the path written over the blank. */
#ifndef LLVM_MODE_WRAPPER_FUZZER_PATH_H
#define LLVM_MODE_WRAPPER_FUZZER_PATH_H

#define FUZZER_PATH_BLANK "<the path of afl-fuzz>"
#define FUZZER_PATH_ROOM 4096

#endif
