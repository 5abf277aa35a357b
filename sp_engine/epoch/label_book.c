#include "sp_engine/epoch/label_book.h"

#include "sp_base/alloc.h"

#define UNSTABLE_NEWS_LIMIT 256

struct line {
    uint8_t label;
    bool first_hand, warned;
};

struct label_book {
    const struct catalog *catalog;
    struct line *lines;
    size_t count;
};

struct label_book *label_book_new(const struct catalog *catalog) {
    struct label_book *book = xcalloc(1, sizeof *book);
    book->catalog = catalog;
    return book;
}

void label_book_free(struct label_book *book) {
    if (book)
        free(book->lines);
    free(book);
}

static void follow_catalog(struct label_book *book) {
    if (book->count == book->catalog->variable_count)
        return;
    book->lines = xrealloc(book->lines, book->catalog->variable_count, sizeof *book->lines);
    while (book->count < book->catalog->variable_count)
        book->lines[book->count++] = (struct line){.label = LABEL_UNSEEN};
}

void label_book_hear(struct label_book *book, uint32_t variable, enum label label) {
    follow_catalog(book);
    struct line *line = &book->lines[variable];
    line->warned |= label == LABEL_UNSTABLE;
    if (!line->first_hand && label != LABEL_UNSEEN)
        line->label = label;
}

bool label_book_has_warning(const struct label_book *book, uint32_t variable) {
    return variable < book->count && book->lines[variable].warned;
}

void label_book_update(struct label_book *book, struct verdict *verdicts) {
    follow_catalog(book);
    for (size_t v = 0; v < book->count; v++) {
        struct line *line = &book->lines[v];
        struct verdict *verdict = &verdicts[v];
        line->first_hand = verdict->label != LABEL_UNSEEN;
        if (line->warned && verdict->label != LABEL_UNSTABLE) {
            line->first_hand = false;
            verdict->label = LABEL_UNSTABLE;
            verdict->reason = "an earlier run or another instance found it so";
        } else if (!line->first_hand && line->label != LABEL_UNSEEN) {
            verdict->label = line->label;
            verdict->reason = "it was so when last seen, here or by another instance";
        }
        line->label = verdict->label;
        line->warned = false;
    }
}

static void list(const struct label_book *book, size_t variable, struct label_list *labels) {
    labels->items[labels->count++] =
        (struct known_label){book->catalog->variables[variable].id, book->lines[variable].label};
}

struct label_list label_book_all(const struct label_book *book) {
    struct label_list labels = {xcalloc(book->count, sizeof *labels.items), 0};
    for (size_t v = 0; v < book->count; v++)
        if (book->lines[v].label != LABEL_UNSEEN)
            list(book, v, &labels);
    return labels;
}

struct label_list label_book_news(const struct label_book *book, const uint32_t *variables,
                                  size_t count) {
    struct label_list labels = {xcalloc(count + UNSTABLE_NEWS_LIMIT, sizeof *labels.items), 0};
    for (size_t v = 0; v < book->count && labels.count < UNSTABLE_NEWS_LIMIT; v++)
        if (book->lines[v].first_hand && book->lines[v].label == LABEL_UNSTABLE)
            list(book, v, &labels);
    for (size_t i = 0; i < count; i++)
        if (variables[i] < book->count && book->lines[variables[i]].first_hand)
            list(book, variables[i], &labels);
    return labels;
}
