// Constructs around which an inserted call or a split block would be invalid.
#include <algorithm>
#include <coroutine>
#include <csetjmp>
#include <cstdarg>
#include <cstdio>
#include <cstring>

namespace {

struct Counter {
    struct promise_type {
        int value = 0;
        Counter get_return_object() {
            return {std::coroutine_handle<promise_type>::from_promise(*this)};
        }
        std::suspend_always initial_suspend() { return {}; }
        std::suspend_always final_suspend() noexcept { return {}; }
        std::suspend_always yield_value(int next) {
            value = next;
            return {};
        }
        void return_void() {}
        void unhandled_exception() {}
    };
    std::coroutine_handle<promise_type> handle;
};

Counter count_up() {
    for (int stage = 1;; stage *= 2)
        co_yield stage;
}

int tail(int *left, int sum) {
    if (*left == 0)
        return sum;
    --*left;
    [[clang::musttail]] return tail(left, sum + 1);
}

int dispatch(const char *text) {
    static const void *const labels[] = {&&even, &&odd};
    int odds = 0;
next:
    if (!*text)
        return odds;
    goto *labels[*text++ & 1];
odd:
    odds++;
even:
    goto next;
}

int add(int count, ...) {
    va_list list;
    va_start(list, count);
    int sum = 0;
    while (count--)
        sum += va_arg(list, int);
    va_end(list);
    return sum;
}

int odd_types(int length) {
    int sized[length];
    sized[0] = 1;
    sized[length - 1] = 2;
    __int128 huge = (__int128)length << 70;
    struct __attribute__((packed)) {
        char tag;
        unsigned long long wide : 61, rest : 11;
    } packed = {};
    packed.rest = 5;
    long double exact = length;
    int lanes __attribute__((vector_size(16))) = {1, 2, 3, 4};
    lanes[1] = length;
    return sized[0] + int(huge >> 70) + int(packed.rest) + int(exact) + lanes[1];
}

int jump() {
    static std::jmp_buf back;
    volatile int visits = 0;
    setjmp(back);
    visits = visits + 1;
    if (visits < 3)
        std::longjmp(back, 1);
    asm goto("" :: ::skip);
    visits = visits + 10;
skip:
    return visits;
}

struct Owner {
    int references;
};

// Reading `references` back after this call would be a use after free.
void release(int *references) {
    delete reinterpret_cast<Owner *>(references);
}

// Neither pointer may be read back after the call: both are null.
void set_if(bool wanted, int *target) {
    if (wanted)
        *target = 1;
}

int *nowhere() {
    return nullptr;
}

void pass_nulls(Owner *none, std::pair<int, int> *no_pairs) {
    set_if(none, &none->references);
    set_if(none, nowhere());
    std::fill_n(no_pairs, 0, std::pair<int, int>());
}

int chosen() {
    return 6;
}

} // namespace

extern "C" {
auto resolve() -> int (*)() {
    static int calls;
    calls++;
    return chosen;
}
int indirect() __attribute__((ifunc("resolve")));

#ifdef __x86_64__
__attribute__((naked)) int seven() {
    asm("movl $7, %eax; ret");
}
#else
int seven() {
    return 7;
}
#endif

void subject(const char *text) {
    Counter counter = count_up();
    for (int i = 0; i < 3; i++)
        counter.handle.resume();
    int left = 5;
    Owner *owner = new Owner;
    set_if(true, &owner->references);
    release(&owner->references);
    pass_nulls(nullptr, nullptr);
    printf("result %d %d %d %d %d %d %d %d\n", counter.handle.promise().value, tail(&left, 0),
           dispatch(text), add(2, 3, 4), odd_types(int(strlen(text))), jump(), indirect(), seven());
    counter.handle.destroy();
}
}
