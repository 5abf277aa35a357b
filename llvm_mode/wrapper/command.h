/* command.h: the clang command line that carries out a request. */
#ifndef LLVM_MODE_WRAPPER_COMMAND_H
#define LLVM_MODE_WRAPPER_COMMAND_H

#include "llvm_mode/wrapper/request.h"
#include "llvm_mode/wrapper/toolchain.h"

/* Adds the arguments to `command`, and exports what the plugin must know. Code for
 * a machine that we have no runtime for is left uninstrumented. */
void command_build(const struct request *request, const struct toolchain *toolchain,
                   struct words *command);

/* The same for AFL_NOOPT: `arguments` pass as they are, but for our own. */
void command_build_plain(const struct request *request, const struct words *arguments,
                         const struct toolchain *toolchain, struct words *command);

#endif
