/* Built twice, with NAME as the name of its variable. */
int NAME;
static volatile int sink;

void visit(int value) {
    NAME = value;
    if (value > 100)
        sink++;
}
