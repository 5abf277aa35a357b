/* What evidence.c and evidence_user.c have in common. */
struct link {
    int phase;          // evidence link.phase 5 4
    int remote;         // evidence link.remote 2 2
    int in_header;      // evidence link.in_header 1 1
    unsigned low : 2;   // evidence link.low 1 1
    int middle : 3;     // evidence link.middle 2 2
    unsigned high : 3;  // evidence link.high 0 1
    void (*next)(void); // evidence link.next 2 1
};

static inline void toggle(struct link *link) {
    if (link->in_header == 1)
        link->in_header = 2;
}

int get_remote(const struct link *link);
void set_remote(struct link *link, int value);
