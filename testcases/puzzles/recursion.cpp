// A recursive parser whose depth is kept by a guard object, through a
// reference. The opening bracket differs at every level; most bytes close one.
#include <cstdint>
#include <cstdlib>

#include "../challenges/hint.h"

namespace {

class DepthGuard {
  public:
    explicit DepthGuard(unsigned &depth) : depth_(depth) { ++depth_; }
    ~DepthGuard() { --depth_; }
    DepthGuard(const DepthGuard &) = delete;
    DepthGuard &operator=(const DepthGuard &) = delete;

  private:
    unsigned &depth_;
};

class Parser {
  public:
    Parser(const uint8_t *data, size_t size) : next_(data), end_(data + size) {}

    void parseDocument() {
        while (next_ < end_)
            parseList();
    }

  private:
    static constexpr unsigned StackFrames = 100;

    void parseList() {
        DepthGuard guard(nesting_);
        HINT(IJON_MAX(nesting_));
        if (nesting_ > StackFrames)
            abort();
        while (next_ < end_) {
            unsigned token = (*next_++ * 37 + nesting_ * nesting_ * nesting_ / 11) % 12;
            if (token > 2)
                return;
            if (token == 0)
                parseList();
            else
                atoms_++;
        }
    }

    const uint8_t *next_, *end_;
    unsigned nesting_ = 0;
    unsigned atoms_ = 0;
};

} // namespace

extern "C" int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    Parser(data, size < 2000 ? size : 2000).parseDocument();
    return 0;
}
