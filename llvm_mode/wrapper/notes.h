/* notes.h: lines that tell the user of what a command asks for and does not get. */
#ifndef LLVM_MODE_WRAPPER_NOTES_H
#define LLVM_MODE_WRAPPER_NOTES_H

#include "llvm_mode/wrapper/request.h"
#include "llvm_mode/wrapper/target.h"

/* Says that code for this target is left uninstrumented. */
void note_foreign_target(const struct request *request, const struct target *target);

/* Names those of AFL++'s variables that are set and change nothing here. */
void note_ignored_variables(const struct request *request);

#endif
