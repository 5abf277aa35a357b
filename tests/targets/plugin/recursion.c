/* All the counting of this function's depth must be behind a gate. */
struct tree {
    struct tree *left, *right;
};

int weigh(const struct tree *tree) {
    return tree ? weigh(tree->left) * 3 + weigh(tree->right) * 5 : 1;
}
