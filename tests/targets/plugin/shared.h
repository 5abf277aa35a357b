/* What first_unit.c and second_unit.c have in common. */
enum door { SHUT, OPEN = 3 };
struct room {
    enum door door;
    int visitors;
};

extern unsigned short lamp;
extern struct room hall;

static inline void enter(struct room *room) {
    room->visitors++;
}

int second_unit(void);
