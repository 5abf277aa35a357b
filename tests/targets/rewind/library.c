unsigned count(unsigned step) {
    static unsigned total;
    static _Thread_local unsigned calls;
    if (step & 1)
        total += step;
    return total + ++calls;
}
