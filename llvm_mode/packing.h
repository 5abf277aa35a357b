// packing.h: what the table of variables and the source map are written with.
#ifndef LLVM_MODE_PACKING_H
#define LLVM_MODE_PACKING_H

#include "llvm_mode/debug_types.h"

#include "llvm/ADT/StringMap.h"

#include <zlib.h>

namespace sp {

template <typename Record> void appendRecords(std::string &Bytes, ArrayRef<Record> Records) {
    Bytes.append(reinterpret_cast<const char *>(Records.data()), Records.size() * sizeof(Record));
}

/// As a zlib stream.
inline std::string deflated(const std::string &Body, int Level) {
    uLongf Size = compressBound(Body.size());
    std::string Packed(Size, '\0');
    if (compress2(reinterpret_cast<Bytef *>(Packed.data()), &Size,
                  reinterpret_cast<const Bytef *>(Body.data()), Body.size(), Level) != Z_OK)
        report_bad_alloc_error("afl-sp: no memory to compress a table");
    Packed.resize(Size);
    return Packed;
}

/// Strings that each end in a NUL, are held once, and are known by their offsets.
class TextPool {
  public:
    uint32_t add(StringRef Bytes) {
        auto [Entry, IsNew] = Offsets.try_emplace(Bytes, Text.size());
        if (IsNew)
            Text.append(Bytes.data(), Bytes.size()).push_back('\0');
        return Entry->second;
    }

    uint32_t addPath(const DIFile *File) {
        auto [Entry, IsNew] = Paths.try_emplace(File);
        return IsNew ? Entry->second = add(absolutePath(File)) : Entry->second;
    }

    const std::string &bytes() const { return Text; }

  private:
    std::string Text{'\0'}; // Offset 0 is the empty string.
    StringMap<uint32_t> Offsets;
    DenseMap<const DIFile *, uint32_t> Paths;
};

} // namespace sp

#endif
