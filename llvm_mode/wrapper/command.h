/* command.h: the clang command line that carries out a request, instrumented. */
#ifndef LLVM_MODE_WRAPPER_COMMAND_H
#define LLVM_MODE_WRAPPER_COMMAND_H

#include "llvm_mode/wrapper/request.h"
#include "llvm_mode/wrapper/toolchain.h"

/* Adds the arguments to `command`, and exports what the plugin must know. */
void command_build(const struct request *request, const struct toolchain *toolchain,
                   struct words *command);

#endif
