// As unnamed.c, in the idioms of C++.
#include <array>
#include <cstdint>
#include <map>
#include <memory>
#include <vector>

namespace {

volatile int Sink;

class Sessions {
  public:
    void advance(int handle) {
        uint8_t &stage = stages[handle];
        if (stage < 9) // evidence Sessions.stages[] 1 1
            stage++;
        retries[handle] += 2;
        owners[handle] = 3;
    }

    void clear() {
        for (size_t i = 0; i < stages.size(); i++)
            stages[i] = 1;
    }

  private:
    std::vector<uint8_t> stages = std::vector<uint8_t>(200); // values Sessions.stages[] 1 2
    std::array<int, 200> retries{};                          // values Sessions.retries[] 2 4
    std::unique_ptr<int[]> owners{new int[200]};             // values Sessions.owners[] 3 3
};

struct Tree {
    std::unique_ptr<Tree> left;
};

void grow(std::unique_ptr<Tree> &root) {
    std::unique_ptr<Tree> *at = &root;
    while (*at) // values steps(at) 0 1 2
        at = &(*at)->left;
    *at = std::make_unique<Tree>();
}

void dive(const Tree &tree) { // values depth(dive) 0 1 2 0 1 2
    if (!tree.left)
        throw 1;
    dive(*tree.left);
}

struct Trie {
    std::map<char, Trie *> children;
};

void look_up(const Trie *node, const char *word) {
    for (; *word; word++) { // values steps(node) 1
        auto found = node->children.find(*word);
        if (found == node->children.end())
            return;
        node = found->second;
    }
}

} // namespace

extern "C" void subject(const char *text) {
    Sessions sessions;
    sessions.advance(text[0]);
    sessions.advance(text[0]);
    sessions.clear();

    std::unique_ptr<Tree> root;
    for (int i = 0; i < 3; i++)
        grow(root);
    for (int i = 0; i < 2; i++)
        try {
            dive(*root);
        } catch (int thrown) {
            Sink = thrown;
        }
    for (const Tree *tree = root.get(); tree; tree = tree->left.get()) // values steps(tree) 3
        Sink = 0;

    Trie leaf, top{{{'a', &leaf}}};
    look_up(&top, text);
}
