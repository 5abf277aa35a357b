// Every way in which C++ holds state. Each "expect" gives the stores that its
// line must report, in order; any other line must report none.
#include <algorithm>
#include <array>
#include <atomic>
#include <bitset>
#include <map>
#include <memory>
#include <optional>
#include <stack>
#include <stdexcept>
#include <string>
#include <tuple>
#include <vector>

namespace game {
enum class Phase : unsigned char { Start, Play = 200 };
int score;

struct Body {
    virtual ~Body() = default;
    int x = 1; // expect Body.x=1 Body.x=1
};
struct Named {
    long tag;
};
struct Shared {
    int owners;
};

class Hero : public Body, public Named, public virtual Shared {
  public:
    void play(int slot) {    // expect slot=1
        x += 2;              // expect Body.x=3
        tag = 4;             // expect Named.tag=4
        owners = 5;          // expect Shared.owners=5
        phase = Phase::Play; // expect Hero.phase=200
        heroes++;            // expect game::Hero::heroes=1
        gear[2] = 6;         // expect Hero.gear[2]=6
        gear.at(slot) = 7;   // expect Hero.gear[1]=7
    }

  private:
    static int heroes;
    Phase phase;
    std::array<int, 3> gear;
};
int Hero::heroes;

template <typename T> struct Counter {
    T value;
    void set() {
        value = 8; // expect Counter.value=8 Counter.value=8
    }
};
} // namespace game

namespace {

void bump(int &level) {
    level++; // expect level=2
}

void members() {
    game::Hero hero;
    hero.play(1);
    std::unique_ptr<game::Body> body(new game::Body);
    body->x = 9; // expect Body.x=9
    game::Counter<int> narrow;
    game::Counter<unsigned> other;
    narrow.set();
    other.set();
    game::score = 10; // expect game::score=10
}

void references() {
    int a = 1, b = 5; // expect a=1 b=5
    bump(a);          // expect a=2
    int &alias = b;
    alias++;           // expect b=6
    (a > b ? a : b)--; // expect b=5
    std::swap(a, b);   // expect a=5 b=2
    auto move = [&] {
        a += 10; // expect a=15
    };
    move();
    auto count = [b]() mutable { // expect b=2
        return ++b;              // expect b=3
    };
    count();
}

void values() {
    std::pair<int, int> at(1, 2); // expect at.first=1 at.second=2
    at.second++;                  // expect at.second=3
    std::atomic<int> turn(4);     // expect turn=4
    turn++;                       // expect turn=5
    std::bitset<8> doors;         // expect doors=0
    doors.set(3);                 // expect doors=8
    std::tuple<int> single(6);    // expect single=6
    std::get<0>(single) = 7;      // expect single=7
}

void idioms(int one) { // expect one=1
    int x, y;
    std::tie(x, y) = std::make_pair(3, 4); // expect x=3 y=4
    std::array<std::array<char, 5>, 3> board;
    board[one][2] = 5;                        // expect board[1][2]=5
    std::array<int, 2> tiles{6, 7};           // expect tiles[0]=6 tiles[1]=7
    std::swap(tiles[one], tiles[one - 1]);    // expect tiles[0]=7 tiles[1]=6
    std::reverse(tiles.begin(), tiles.end()); // expect tiles[0]=6 tiles[1]=7
    auto &same = tiles;
    same[one] = 8;              // expect tiles[1]=8
    std::optional<int> held(9); // expect held=9 held+4=1
    *held += 1;                 // expect held=10
}

void containers() {
    std::vector<int> dials(3);
    dials[1] = 4;          // expect dials[1]=4
    dials.push_back(1);    // expect dials.size()=4
    dials[dials[3] + 1]++; // expect dials[]=1 dials[2]=1
    std::stack<long> open;
    open.push(1); // expect open.size()=1
    open.push(2); // expect open.size()=2
    open.pop();   // expect open.size()=1
    std::string word;
    word += "abc"; // expect word.size()=3
    std::map<int, int> seen;
    seen.emplace(1, 2); // expect seen.size()=1
    std::pair<std::vector<int>, std::string> both;
    both.first.push_back(1); // expect both.first.size()=1
}

union Held {
    std::map<int, int> *object;
    std::vector<int> *array;
};
union Flag {
    std::array<int, 3> *wide;
    std::atomic<char> *narrow;
};

// Which member was used does not show in the IR. To read the first would run past the object.
void unions() {
    Held held;
    held.array = new std::vector<int>;
    held.array->push_back(1);
    delete held.array;
    Flag flag;
    flag.narrow = new std::atomic<char>;
    flag.narrow->store(1);
    delete flag.narrow;
}

void fail(int &attempts) {
    attempts = 2; // expect attempts=2
    throw std::runtime_error("expected");
}

void exceptions() {
    int tries = 1; // expect tries=1
    try {
        fail(tries);
    } catch (const std::exception &) {
        tries += 10; // expect tries=12
    }
}

} // namespace

extern "C" void subject(const char *) {
    members();
    references();
    values();
    idioms(1);
    containers();
    unions();
    exceptions();
}
