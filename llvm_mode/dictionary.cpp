#include "llvm_mode/dictionary.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FileSystem.h"

namespace sp {
namespace {

constexpr size_t ShortestWord = 2, LongestWord = 32;

bool isWordByte(char Byte) {
    return isAlnum(Byte) || Byte == '_' || Byte == '-';
}

bool isWord(StringRef Text) {
    return Text.size() >= ShortestWord && Text.size() <= LongestWord &&
           (isAlpha(Text.front()) || Text.front() == '_') && all_of(Text, isWordByte);
}

/// A longer text is a message or a template. What it writes in capitals is likely a keyword.
void gatherFromText(StringRef Text, Table &Words) {
    if (isWord(Text))
        return Words.addWord(Text);
    while (!(Text = Text.drop_until(isWordByte)).empty()) {
        StringRef Part = Text.take_while(isWordByte);
        if (isWord(Part) && Part == Part.upper())
            Words.addWord(Part);
        Text = Text.drop_front(Part.size());
    }
}

void gatherFromValue(const Constant &Value, Table &Words) {
    if (const auto *Array = dyn_cast<ConstantDataArray>(&Value); Array && Array->isString()) {
        StringRef Text = Array->getAsString().rtrim('\0');
        if (all_of(Text, [](char Byte) { return isPrint(Byte) || isSpace(Byte); }))
            gatherFromText(Text, Words);
    } else if (isa<ConstantAggregate>(Value)) {
        for (const Use &Part : Value.operands())
            gatherFromValue(*cast<Constant>(Part), Words);
    }
}

} // namespace

void gatherWords(const Module &M, Table &Words) {
    // The compiler's own strings name functions and types.
    for (const GlobalVariable &Global : M.globals())
        if (Global.hasInitializer() && !startsWith(Global.getName(), "__func") &&
            !startsWith(Global.getName(), "__FUNC") && !startsWith(Global.getName(), "__PRETTY") &&
            !startsWith(Global.getName(), "_ZTS"))
            gatherFromValue(*Global.getInitializer(), Words);
}

void writeDictionaryFile(const Table &Constants, LLVMContext &Context) {
    const char *Path = getenv("AFL_LLVM_DICT2FILE");
    if (!Path || !*Path)
        return;
    std::string Lines;
    for (const std::string &Token : Constants.constants()) {
        Lines += '"';
        for (char Byte : Token)
            Lines += isPrint(Byte) && Byte != '"' && Byte != '\\'
                         ? std::string(1, Byte)
                         : "\\x" + toHex(StringRef(&Byte, 1));
        Lines += "\"\n";
    }
    std::error_code Error;
    raw_fd_ostream File(Path, Error, sys::fs::OF_Append);
    if (!Error) {
        File.SetUnbuffered(); // One write, so that parallel compilers do not mix their lines.
        File << Lines;
        Error = File.error();
        File.clear_error();
    }
    if (Error)
        Context.emitError(Twine("afl-sp: cannot write the dictionary '") + Path +
                          "': " + Error.message() +
                          ". Set AFL_LLVM_DICT2FILE to a writable absolute path.");
}

} // namespace sp
