// A comment "evidence NAME TESTS CONSTANTS [sizes]" says what the table must hold.
#include <algorithm>
#include <array>
#include <cstring>
#include <string>
#include <vector>

class Door {
  public:
    enum class State { Shut, Open, Locked };
    State state() const { return current; }
    void enter(State next) { current = next; }

  private:
    State current = State::Shut; // evidence Door.current 3 2
};

int push(Door &door) {
    static constexpr std::array<int, 3> costs{1, 2, 3};
    if (door.state() == Door::State::Shut)
        door.enter(Door::State::Open);
    else if (door.state() != Door::State::Locked)
        door.enter(Door::State::Locked);
    return costs[static_cast<size_t>(door.state())];
}

char *sizes(const unsigned char *data, std::vector<int> &open, std::string &name) {
    size_t items = data[0];   // evidence items 0 0 sizes
    size_t letters = data[1]; // evidence letters 0 0 sizes
    size_t bytes = data[2];   // evidence bytes 0 0 sizes
    size_t wanted = data[3];  // evidence wanted 0 0 sizes
    int item = data[4];       // evidence item 0 0
    open.resize(items);
    if (open.empty() || open.size() < 4) // evidence open.size() 2 0
        open.push_back(item);
    name.resize(letters);
    char *copy = new char[bytes + 8];
    std::memcpy(copy, data, std::min<size_t>(wanted, 8));
    return copy;
}

extern "C" void subject(const char * /*text*/) {}
