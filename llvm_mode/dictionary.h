// dictionary.h: what the compiler can tell of a program's language besides its compares.
#ifndef LLVM_MODE_DICTIONARY_H
#define LLVM_MODE_DICTIONARY_H

#include "llvm_mode/table.h"

namespace sp {

/// Before optimisation. Keywords, commands and the names of functions mostly stand in tables that
/// are searched or hashed, where no compare shows them.
void gatherWords(const Module &M, Table &Words);

/// Appends the constants to the file that AFL_LLVM_DICT2FILE names, if it is set.
void writeDictionaryFile(const Table &Constants, LLVMContext &Context);

} // namespace sp

#endif
