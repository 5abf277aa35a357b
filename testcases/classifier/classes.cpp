#include <algorithm>
#include <array>
#include <chrono>
#include <cstdint>
#include <memory>
#include <vector>

extern "C" volatile long sink;

namespace {

using Bytes = std::vector<uint8_t>;

class Machine {
  public:
    enum class Op : uint8_t { Push, Pop, Add, Jump, Compare, Nop };

    void run(const Bytes &code) {
        for (pc_ = 0; pc_ < code.size(); ++pc_) {
            Op op = Op(code[pc_] % 6); // is: enum
            execute(op, code[pc_]);
            --fuel_;
        }
        sink = accumulator_ + status_ + top_ + fuel_;
    }

  private:
    void execute(Op op, uint8_t operand) {
        if (op == Op::Push)
            top_ += 1;
        else if (op == Op::Pop)
            top_ = std::max(top_ - 1, 0);
        else if (op == Op::Add)
            accumulator_ = accumulator_ * 257 + operand;
        else if (op == Op::Compare)
            status_ = (status_ & ~3U) | (operand > 127) | (operand & 16) >> 3;
        else if (op == Op::Jump)
            status_ ^= 8;
        halted_ = op == Op::Nop;
    }

    size_t pc_ = 0;            // is: dynamic counter
    int fuel_ = 1000;          // is: dynamic counter
    int top_ = 0;              // is: walker
    uint32_t accumulator_ = 0; // is: data
    unsigned status_ = 0;      // is: flags
    bool halted_ = false;      // is: boolean
    int registers_ = 16;       // is: constant
};

class Player {
  public:
    void press(uint8_t key) {
        Mode wanted = key & 1   ? Mode::Playing
                      : key & 2 ? Mode::Paused
                      : key & 4 ? Mode::Seeking
                                : Mode::Stopped;
        if (mode_ != Mode::Stopped || wanted == Mode::Playing)
            mode_ = wanted;
        volume_ = std::min(std::max(volume_ + (key & 8 ? 5 : -5), 0), 100);
        if (key > 200)
            muted_ = !muted_;
        repeat_ = (repeat_ + (key < 40)) % 3;
    }

  private:
    enum class Mode { Stopped, Playing, Paused, Seeking };
    Mode mode_ = Mode::Stopped; // is: enum
    int volume_ = 50;           // is: walker
    bool muted_ = false;        // is: boolean
    int repeat_ = 0;            // is: enum
};

struct Cursor {
    int line = 20;   // is: walker
    int offset = 20; // is: walker
};

Cursor moved(Cursor from, uint8_t key) {
    return {from.line + (key % 3) - 1, from.offset + (key / 3 % 3) - 1};
}

template <typename Sample> struct Statistics {
    size_t samples = 0;   // is: dynamic counter
    Sample latest = 0;    // is: data
    uint64_t buckets = 0; // is: flags

    void add(Sample sample) {
        samples++;
        latest = sample;
        buckets |= uint64_t(1) << sample % 8;
    }
};

void summarise(const Bytes &bytes) {
    const auto total = bytes.size(); // is: size-correlated
    const auto middle = total / 2;   // is: size-correlated
    Statistics<uint16_t> statistics;
    for (size_t i = 0; i < middle; i++)
        statistics.add(bytes[i] << 8 | bytes[total - 1 - i]);

    int matches = 0; // is: dynamic counter
    std::for_each(bytes.begin(), bytes.end(), [&](uint8_t byte) { matches += byte > 100; });

    std::array<int, 12> table{};
    unsigned slot = 0; // is: static counter
    for (int &entry : table)
        entry = int(slot++);
    unsigned mask = 1; // is: static counter
    while (mask < 256)
        mask <<= 1;
    sink = matches + table[bytes.size() % 12] + mask + long(statistics.buckets);
}

void decode(const Bytes &bytes) {
    constexpr char Kinds[] = "bdfsx";
    int magic = 0x5a4d; // is: constant
    for (uint8_t byte : bytes) {
        char format = Kinds[byte % 5];                                             // is: enum
        int width = format == 'b' ? 1 : format == 's' ? 2 : format == 'd' ? 4 : 8; // is: enum
        uint8_t plain = byte ^ 0x5c;                                               // is: data
        sink = magic + width + plain;
    }
}

} // namespace

extern "C" void exercise_classes(const uint8_t *data, size_t size) {
    Bytes bytes(data, data + size);
    Machine().run(bytes);
    auto player = std::make_unique<Player>();
    Cursor cursor;
    for (uint8_t key : bytes) {
        player->press(key);
        cursor = moved(cursor, key);
    }
    summarise(bytes);
    decode(bytes);
    auto ticks = std::chrono::steady_clock::now().time_since_epoch().count(); // is: unstable
    sink = ticks + cursor.line + cursor.offset;
}
