// A mail store's dialogue. The state is an enum class behind a setter, and the
// rules are data, searched in full for every message. A wrong verb starts over.
#include <cstdint>
#include <cstdlib>
#include <memory>

#include "../challenges/hint.h"

namespace store {

enum class Stage {
    Closed,
    Offered,
    Locked,
    Challenged,
    Greeted,
    Selected,
    Checked,
    Sealed,
    Agreed,
    Filled,
    Admitted,
    Staged,
    Listed,
    Keyed,
    Signed,
    Proved,
    Named,
    Committed
};

struct Rule {
    Stage from;
    unsigned verb;
    Stage to;
};

const Rule Rules[] = {
    {Stage::Closed, 17, Stage::Greeted},    {Stage::Greeted, 15, Stage::Offered},
    {Stage::Offered, 8, Stage::Agreed},     {Stage::Agreed, 12, Stage::Challenged},
    {Stage::Challenged, 16, Stage::Proved}, {Stage::Proved, 18, Stage::Keyed},
    {Stage::Keyed, 18, Stage::Named},       {Stage::Named, 4, Stage::Admitted},
    {Stage::Admitted, 4, Stage::Listed},    {Stage::Listed, 11, Stage::Selected},
    {Stage::Selected, 15, Stage::Locked},   {Stage::Locked, 10, Stage::Staged},
    {Stage::Staged, 7, Stage::Filled},      {Stage::Filled, 16, Stage::Checked},
    {Stage::Checked, 15, Stage::Sealed},    {Stage::Sealed, 18, Stage::Signed},
    {Stage::Signed, 17, Stage::Committed},
};

class Dialogue {
  public:
    void receive(unsigned verb, uint8_t argument) {
        received_++;
        digest_ = digest_ * 131 + argument;
        int next = 0;
        for (const Rule &rule : Rules)
            next += int(rule.to) * ((rule.from == stage_) & (rule.verb == verb));
        enter(Stage(next));
    }

    Stage stage() const { return stage_; }

  private:
    void enter(Stage stage) { stage_ = stage; }

    size_t received_ = 0;
    uint32_t digest_ = 0;
    Stage stage_ = Stage::Closed;
};

} // namespace store

extern "C" int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    auto dialogue = std::make_unique<store::Dialogue>();
    for (size_t at = 0; at + 3 <= size && at < 600; at += 3) {
        dialogue->receive((data[at] + 7 * data[at + 1]) % 23, data[at + 2]);
        HINT(IJON_SET(int(dialogue->stage())));
        if (dialogue->stage() == store::Stage::Committed)
            abort();
    }
    return 0;
}
