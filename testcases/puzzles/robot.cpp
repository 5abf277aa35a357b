// A robot that turns and drives through a warehouse. Its position is a value
// type that is only ever assigned as a whole.
#include <cstdint>
#include <cstdlib>

#include "../challenges/hint.h"

namespace {

const char *const Warehouse[] = {
    "#########################", "# #   #                 #", "# # # ####### ##### ### #",
    "# # #   #   #   # # # # #", "# # ### # # ### # # # # #", "#   # #   #   # # # #   #",
    "##### ####### # # # # ###", "#   #     #   #   # #   #", "# # # # # # ##### # ### #",
    "# #   # # #   # # # #   #", "# ##### # ### # # # ### #", "# # #   # #   #   #   # #",
    "# # # ##### ######### # #", "# # # #     #     #   # #", "# # # # ##### ### # ### #",
    "#   #         #     #*  #", "#########################",
};

enum class Heading : uint8_t { North, East, South, West };

struct Point {
    short east, south;
    Point operator+(Point other) const {
        return {short(east + other.east), short(south + other.south)};
    }
};

class Robot {
  public:
    void turn(int quarters) { heading_ = Heading((int(heading_) + quarters) % 4); }

    void drive() {
        static const Point steps[] = {{0, -1}, {1, 0}, {0, 1}, {-1, 0}};
        Point next = place_ + steps[int(heading_)];
        if (Warehouse[next.south][next.east] != '#')
            place_ = next;
        HINT(IJON_SET(place_.south << 6 | place_.east));
    }

    bool docked() const { return Warehouse[place_.south][place_.east] == '*'; }

  private:
    Point place_{1, 1};
    Heading heading_ = Heading::East;
};

} // namespace

extern "C" int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    Robot robot;
    for (size_t i = 0; i < size && i < 700; i++) {
        if (data[i] == 'L')
            robot.turn(3);
        else if (data[i] == 'R')
            robot.turn(1);
        else if (data[i] == 'F')
            robot.drive();
        if (robot.docked())
            abort();
    }
    return 0;
}
