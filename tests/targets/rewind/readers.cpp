// usage: readers WAY [FILE]. A slow game that gets its keys in one of the ways that programs do.
#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <fcntl.h>
#include <fstream>
#include <iostream>
#include <iterator>
#include <stdexcept>
#include <string>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>
#include <vector>

namespace {

int position;
volatile int sink;

struct Journal {
    std::vector<int> keys;
    ~Journal() {
        for (size_t i = 0; i < keys.size() % 7; i++)
            sink = 1;
    }
} journal;

__attribute__((noinline, no_sanitize("coverage"))) void think() {
    for (int i = 0; i < 50000; i++)
        sink = i;
}

void press(int key) {
    think();
    journal.keys.push_back(key);
    position += key % 3;
    IJON_MAX(key % 2, position);
    if (key == 'x')
        throw std::runtime_error("lost");
    if (key == '#')
        abort();
}

void press_all(const char *keys, long count) {
    for (long i = 0; i < count; i++)
        press(keys[i]);
}

void play_by_descriptor(const std::string &way, int fd) {
    char keys[4096];
    struct stat file = {};
    long count = 0;
    if (way == "bytes") {
        while (read(fd, keys, 1) == 1)
            press(keys[0]);
    } else if (way == "once") {
        press_all(keys, read(fd, keys, sizeof keys));
    } else if (way == "blocks") {
        while ((count = read(fd, keys, sizeof keys)) > 0)
            press_all(keys, count);
    } else if (way == "sized") {
        fstat(fd, &file);
        for (long i = 0; i < file.st_size - 1 && read(fd, keys, 1) == 1; i++)
            press(keys[0]);
    } else if (way == "backwards") {
        for (long at = lseek(fd, 0, SEEK_END); at-- > 0 && pread(fd, keys, 1, at) == 1;)
            press(keys[0]);
    } else if (way == "duplicate") {
        count = read(fd, keys, 2);
        press_all(keys, read(dup(fd), keys, sizeof keys) + count % 2);
    } else if (way == "mapped" && fstat(fd, &file) == 0 && file.st_size) {
        void *mapped = mmap(nullptr, file.st_size, PROT_READ, MAP_PRIVATE, fd, 0);
        press_all(static_cast<char *>(mapped), file.st_size);
    }
}

void play_by_stdio(FILE *file) {
    for (int key; (key = getc(file)) != EOF;)
        press(key);
}

// Takes a different number of turns for each key in each run, like a loop that waits for the clock.
void wait_and_play(FILE *file) {
    for (int key; (key = getc(file)) != EOF; press(key))
        for (auto turns = std::chrono::steady_clock::now().time_since_epoch().count() % 61; turns;
             turns--)
            sink = 0;
}

// Puts the first bytes back, and then takes a path that depends on the heap's addresses.
void sniff_and_play(FILE *file) {
    int first[] = {getc(file), getc(file), getc(file)};
    for (int i = 2; i >= 0; i--)
        ungetc(first[i], file);
    static void *volatile block = malloc(5000);
    for (size_t i = reinterpret_cast<size_t>(block) / 16 % 32; i; i--)
        sink = 0;
    play_by_stdio(file);
}

void play_by_iostream(const std::string &way, std::istream &stream) {
    if (way == "iterator")
        for (std::istreambuf_iterator<char> key(stream), end; key != end; ++key)
            press(*key);
    else
        for (int key; (key = stream.get()) != EOF;)
            press(key);
}

void play(const std::string &way, const char *path) {
    std::ifstream file;
    if (way == "stdio") {
        if (path && access(path, R_OK) != 0)
            abort();
        play_by_stdio(path ? fopen(path, "r") : stdin);
    } else if (way == "waits") {
        wait_and_play(stdin);
    } else if (way == "sniffs") {
        sniff_and_play(path ? fopen(path, "r") : stdin);
    } else if (way == "alias") {
        play_by_stdio(fopen(path ? "./input" : "/dev/stdin", "r"));
    } else if (way == "removes") {
        FILE *opened = path ? fopen(path, "r") : stdin;
        unlink("input");
        play_by_stdio(opened);
    } else if (way == "iostream" || way == "iterator") {
        if (path)
            file.open(path);
        play_by_iostream(way, path ? file : std::cin);
    } else {
        play_by_descriptor(way, path ? open(path, O_RDONLY) : STDIN_FILENO);
    }
}

} // namespace

int main(int argc, char **argv) {
    try {
        IJON_SET(argc);
        play(argv[1], argc > 2 ? argv[2] : nullptr);
    } catch (const std::exception &) {
        return 100;
    }
    return position % 16;
}
