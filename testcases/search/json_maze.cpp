// The maze of testcases/challenges, walked by a JSON text such as {"moves":["down","right"]}.
// The parser has hundreds of variables of its own, and few mutants get past it.
#include <cstddef>
#include <cstdint>
#include <cstdlib>

#include <nlohmann/json.hpp>

// clang-format off
static const char *const maze[] = {
    "#############################",
    "# #         #             # #",
    "# ### # ##### ######### # # #",
    "#   # #             #   # # #",
    "### # ############# # ### # #",
    "# # # #   #       # # #   # #",
    "# # ### # # ##### # # # ### #",
    "# #     #   #     # # #     #",
    "# ########### ####### ##### #",
    "#     #     #   #     #   # #",
    "# ##### # ##### # ##### # # #",
    "# #   # #     #   # #   # # #",
    "# # # # ##### ##### # ### # #",
    "# # # # #   #     #   #   # #",
    "# # # # # # # ### # ### # # #",
    "#   #   #*# #   # # #   # # #",
    "# ######### ### ### # ##### #",
    "#             #     #       #",
    "#############################",
};
// clang-format on

extern "C" int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    const auto request = nlohmann::json::parse(data, data + size, nullptr, false);
    if (!request.is_object() || !request.contains("moves") || !request["moves"].is_array())
        return 0;
    int x = 1, y = 1;
    for (const auto &move : request["moves"]) {
        if (!move.is_string())
            return 0;
        const auto &name = move.get_ref<const std::string &>();
        int old_x = x, old_y = y;
        if (name == "up")
            y--;
        else if (name == "down")
            y++;
        else if (name == "left")
            x--;
        else if (name == "right")
            x++;
        else
            return 0;
        if (maze[y][x] == '*')
            abort();
        if (maze[y][x] != ' ') {
            x = old_x;
            y = old_y;
        }
#ifdef HINTED
        IJON_SET(ijon_hashint(x, y));
#endif
    }
    return 0;
}
