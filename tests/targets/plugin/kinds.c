/* Every way in which C holds state. Each "expect" gives the stores that its line
 * must report, in order; any other line must report none. */
#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum mode { IDLE, BUSY = 5, BROKEN = -1 };
typedef struct {
    int x, y;
} point;
struct player {
    enum mode mode;
    point at;
    struct {
        short lives;
    };
    struct {
        uint8_t keys;
    } bag;
    unsigned alive : 1, level : 5;
    int lean : 4;
    int dials[3];
};
union word {
    uint8_t low;
    uint32_t whole;
};
struct node {
    const struct node *next;
};

int total;
static uint64_t wide;
static struct player hero;
static struct { int depth; } parser;
static _Atomic int turns;
static _Thread_local int own;
static const struct node ring[2] = {{&ring[1]}, {&ring[0]}};

static void scalars(int8_t small, bool flag) { /* expect small=-3 flag=1 */
    static int calls;
    uint16_t count = 65535; /* expect count=65535 */
    count++;                /* expect count=0 */
    small = small * 2;      /* expect small=-6 */
    total += 7;             /* expect total=7 */
    wide = 1ULL << 40;      /* expect wide=1099511627776 */
    calls++;                /* expect calls=1 */
    own = flag && small;    /* expect own=1 */
    turns += 2;             /* expect turns=2 */
    double height = total;  /* expect height=7 */
    height *= -1.5;         /* expect height=-10 */
    total = height + count; /* expect total=-10 */
}

static void fields(struct player *p, void *opaque) {
    p->mode = BROKEN;                     /* expect player.mode=-1 */
    p->at.y = 4;                          /* expect point.y=4 */
    p->lives = 3;                         /* expect player.lives=3 */
    p->bag.keys |= 2;                     /* expect player.bag.keys=2 */
    p->level = 17;                        /* expect player.level=17 */
    p->level++;                           /* expect player.level=18 */
    p->alive = 1;                         /* expect player.alive=1 */
    p->alive = 0;                         /* expect player.alive=0 */
    p->lean = -2;                         /* expect player.lean=-2 */
    p->dials[2] = 9;                      /* expect player.dials[2]=9 */
    p->dials[p->lives - 2] = 8;           /* expect player.dials[1]=8 */
    ((struct player *)opaque)->lives = 2; /* expect player.lives=2 */
    hero.mode = BUSY;                     /* expect player.mode=5 */
    hero.at.x = 6;                        /* expect point.x=6 */
    parser.depth--;                       /* expect parser.depth=-1 */
    point *crowd = malloc(3 * sizeof *crowd);
    crowd[p->lives].x = 1; /* expect point.x=1 */
    crowd[1].y = 2;        /* expect point.y=2 */
    free(crowd);
    union word w;
    w.whole = 300; /* expect word.whole=300 */
    w.low = 1;     /* expect word.low=1 */
}

static void arrays(const char *text) {
    int slots[100], grid[2][3];
    char buffer[64];
    slots[42] = 1;              /* expect slots[42]=1 */
    grid[1][2] = 2;             /* expect grid[1][2]=2 */
    grid[1][text[0] - 'a'] = 3; /* expect grid[1][0]=3 */
    slots[text[0] - 'a'] = 4;   /* expect slots[]=4 */
    buffer[text[0] - 'a'] = 5;  /* expect buffer[]=5 */
    char *cursor = buffer;
    *cursor++ = 6;
    uint32_t punned = 6; /* expect punned=6 */
    memcpy(buffer + 8, &punned, sizeof punned);
    *(uint8_t *)&punned = 7;
}

static void advance(int *step) {
    *step += 1; /* expect *step=2 *step=7 *step=5 */
}

static point origin(void) {
    return (point){10, 20}; /* expect point.x=10 point.y=20 */
}

static void indirect(const char *text) {
    int x = 1, y = 0;       /* expect x=1 y=0 */
    advance(&x);            /* expect x=2 */
    advance(&hero.at.x);    /* expect point.x=7 */
    sscanf("31", "%d", &y); /* expect y=31 */
    int *axis = *text == 'a' ? &y : &x;
    *axis = 8; /* expect y=8 */
    uint16_t tag;
    memcpy(&tag, text, 2);        /* expect tag=25185 */
    point a = {1, 2};             /* expect point.x=1 point.y=2 */
    hero.at = a;                  /* expect point.x=1 point.y=2 */
    memset(&a, 0, sizeof a);      /* expect point.x=0 point.y=0 */
    point b = origin();           /* expect point.x=10 point.y=20 */
    int pair[2] = {3, 4};         /* expect pair[0]=3 pair[1]=4 */
    advance(&pair[*text == 'a']); /* expect pair[1]=5 */
    total = pair[0] + b.x + x;    /* expect total=15 */
}

static void pointers(void) {
    void (*handler)(int *) = advance; /* expect handler=* */
    const struct node *node = ring;   /* expect node=* */
    node = node->next;                /* expect node=* */
    handler = node ? NULL : handler;  /* expect handler=0 */
    (void)handler;
    static const char corridor[] = "   #";
    const char *walker = corridor;           /* expect walker=* */
    const char *ahead = walker + 2;          /* expect ahead=* */
    walker = *ahead == ' ' ? ahead : walker; /* expect walker=* */
    uint8_t *memory = calloc(8, 1);
    memory[5] = *walker; /* expect memory[5]=32 */
    free(memory);
}

struct pile {
    point *top;
};

static void stacks(const char *text) {
    int *bottom = calloc(8, sizeof(int));
    int *top = bottom + 1; /* expect top=1 */
    top += 3;              /* expect top=4 */
    top--;                 /* expect top=3 */
    struct pile pile;
    pile.top = calloc(4, sizeof *pile.top); /* expect pile.top=0 */
    pile.top += 2;                          /* expect pile.top=2 */
    pile.top -= top - bottom - 1;           /* expect pile.top=0 */
    int *one_way = bottom;
    one_way++;
    const char *cursor = text;
    cursor++;
    cursor--;
    free(pile.top);
    free(bottom);
}

void subject(const char *text) {
    static struct player p;
    scalars(-3, true);
    fields(&p, &p);
    arrays(text);
    indirect(text);
    pointers();
    stacks(text);
}
