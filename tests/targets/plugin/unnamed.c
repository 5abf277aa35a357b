/* State that no named variable holds. A comment "values NAME ..." gives all that is stored
 * to such a variable for the text "ab"; there must be no others. */
#include <setjmp.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static volatile size_t sink;
static void *volatile kept;

enum phase { IDLE, OPEN };
static enum phase phases[256]; // values phases[] 1

struct server {
    uint8_t *levels; // values server.levels[] 4
    int marks[300];  // values server.marks[] 7
};

static void advance(uint8_t *progress, int handle) { // values progress[] 5
    uint8_t old = progress[handle];
    progress[handle] = old + 1;
}

static void elements(int a, int b) {
    uint8_t stage[200] = {0}; // values stage[] 1 1 3 0 2
    stage[a]++;               // evidence stage[] 1 1
    stage[b] += 1;
    stage[a] = stage[a] * 3;
    if (stage[a] == 3)
        stage[a] = 0;
    uint8_t *chosen = &stage[b];
    ++*chosen;

    phases[a] = (enum phase)(b - a);
    struct server server = {calloc(200, 1), {0}};
    server.levels[a] |= 4;
    server.marks[b] = 7;
    advance(server.levels, a);
    free(server.levels);
}

static void data_is_left_alone(const char *text, int a, int b) {
    static uint8_t bytes[200];
    static char line[200];
    static int words[200];
    size_t size = 0;
    for (int i = 0; i < a; i++)
        words[i] = 5;
    for (int i = 1; i < a; i++)
        bytes[i] += bytes[i - 1];
    bytes[a] = text[0];
    bytes[b] = bytes[a];
    bytes[a] = b > 9 ? 9 : b;
    int held = words[a];
    words[a] = words[b];
    words[b] = held;
    line[size++] = '>';
    line[size] = 0;
    sink = bytes[b] + words[a] + line[1];
}

struct node {
    struct node *child[2];
    int key;
};

static void insert(struct node **root, struct node *fresh) {
    struct node **at = root;
    while (*at) // values steps(at) 0 1 2 1
        at = &(*at)->child[fresh->key > (*at)->key];
    *at = fresh;
}

static int find(const struct node *node, int key) {
    while (node) { // values steps(node) 2 3
        const struct node *next = node->child[key > node->key];
        if (node->key == key)
            return 1;
        node = next;
    }
    return 0;
}

static jmp_buf escape;

static int sum(const struct node *tree, int fatal) { // values depth(sum) 0 1 1 2 0 1 1 2
    if (tree->key == fatal)
        longjmp(escape, 1);
    int left = tree->child[0] ? sum(tree->child[0], fatal) : 0;
    return left + tree->key + (tree->child[1] ? sum(tree->child[1], fatal) : 0);
}

static int odd(int number);

static int even(int number) { // values depth(even) 0 1 2 3
    return number ? odd(number - 1) : 1;
}

static int odd(int number) {
    return number ? even(number - 1) : 0;
}

static void walks(const char *text) {
    static struct node nodes[] = {{.key = 2}, {.key = 3}, {.key = 4}, {.key = 1}};
    struct node *root = NULL;
    for (struct node *each = nodes; each < nodes + 4; each++)
        insert(&root, each);
    sink = find(root, 4);
    sink = find(root, 5);
    if (!setjmp(escape))
        sum(root, 4);
    sink = sum(root, 0);
    sink = even(text[0] - 'a' + 3);

    static int chain[] = {2, -1, 1};
    for (int link = 0; link >= 0; link = chain[link]) // values steps(link) 3
        sink = link;

    for (int i = 0; i < 2; i++) {
        int mapped = i;
        mapped = chain[mapped];
        sink = mapped;
    }

    static const int transitions[2][2] = {{0, 1}, {1, 0}};
    int state = 0;
    for (const char *letter = text; letter && *letter; letter = strchr(letter + 1, 'b'))
        state = transitions[state][*letter & 1];
    sink = state;
}

struct header {
    uint32_t a, b, c, d, e, f, g, h, i, j, k, l, m, n, o, p, q, r;
    uint64_t length; // values header.length -9223372036854775806
};                   // evidence header.length 0 0 sizes

static uint64_t be64(const uint8_t *bytes) {
    return (uint64_t)bytes[0] << 56 | (uint64_t)bytes[3] << 32 | bytes[7];
}

static void lengths(void) {
    static uint8_t file[sizeof(struct header)] = {[3] = 1, [7] = 2, [72] = 2, [79] = 0x80};
    FILE *stream = fmemopen(file, sizeof file, "r");
    struct header header;
    if (fread(&header, sizeof header, 1, stream) == 1)
        free(kept = malloc(header.length % 16));
    fclose(stream);
    free(kept = malloc(be64(file) % 16)); // values be64() 4294967298
    uint64_t swapped;                     // evidence swapped 0 0 sizes
    memcpy(&swapped, file, sizeof swapped);
    swapped = __builtin_bswap64(swapped);
    free(kept = calloc(swapped % 16, 2)); // evidence be64() 0 0 sizes
}

void subject(const char *text) {
    elements(text[0], text[1]);
    data_is_left_alone(text, text[0], text[1]);
    walks(text);
    lengths();
}
