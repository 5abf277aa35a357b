/* text_edits.c: edits that mostly leave a structured text well formed. What may follow what is
 * learnt from the corpus alone: a piece of another input is put where it has the same neighbours.
 */
#include "sp_mutate/draft.h"
#include "sp_mutate/syntax.h"
#include "sp_mutate/text.h"

#define SEARCH_LIMIT 64 /* Bytes that are passed over for a token of some kind. */
#define PIECES_LIMIT 48 /* In a phrase. */
#define NEARBY 24       /* Bytes from the last edit. */
#define RECENT_BYTES 64
#define RELATED_WORDS 24

/* Bytes that were copied, since the draft that they may come from is about to move. */
struct cutting {
    uint8_t data[SYNTAX_PIECE_LIMIT];
    size_t size;
};

static struct bytes text_of(const struct draft *d) {
    return (struct bytes){d->data, d->size};
}

static bool add(struct cutting *cutting, struct bytes more) {
    if (more.size > sizeof cutting->data - cutting->size)
        return false;
    if (more.size)
        memcpy(cutting->data + cutting->size, more.data, more.size);
    cutting->size += more.size;
    return true;
}

static bool put(struct draft *d, struct span place, struct bytes text) {
    struct cutting copy;
    copy.size = 0;
    if (bytes_equal(span_bytes(text_of(d), place), text) || !add(&copy, text))
        return false;
    d->last_edit = place.begin + (uint32_t)text.size / 2;
    return draft_replace(d, place.begin, place.end - place.begin,
                         (struct bytes){copy.data, copy.size});
}

/* Two edits far apart are two tests in one, but close together they can make something new. */
static uint32_t some_offset(struct draft *d) {
    uint32_t near = d->last_edit + draft_below(d, 2 * NEARBY) - NEARBY;
    return d->last_edit && near < d->size && draft_below(d, 2) ? near : draft_offset(d, d->size);
}

/* The first token from the offset on that begins with such a byte; or an empty span. */
static struct span token_from(struct bytes text, uint32_t offset, bool (*wanted)(uint8_t)) {
    for (uint32_t at = offset; at < lesser(text.size, offset + SEARCH_LIMIT); at++)
        if (wanted(text.data[at]))
            return syntax_token(text, at);
    return (struct span){offset, offset};
}

static bool is_empty(struct span span) {
    return span.begin == span.end;
}

static bool is_visible(uint8_t byte) {
    return !text_is_space(byte);
}

static bool is_operator(uint8_t byte) {
    return byte > ' ' && byte < 0x7f && !text_is_name(byte) && !strchr("()[]{}\"'", byte);
}

/* Words */

static struct bytes some_donor(struct draft *d) {
    return d->sources->partner.size && draft_below(d, 4) ? d->sources->partner : text_of(d);
}

static struct bytes name_in(struct draft *d, struct bytes text) {
    return span_bytes(text, token_from(text, draft_below(d, text.size), text_is_name));
}

/* Words that stand together in the program are mostly of one kind, such as the names in a table. */
static struct bytes word_related_to(struct draft *d, struct bytes known) {
    const struct tokens *words = d->sources->words;
    size_t count = tokens_count(words), index = tokens_index(words, known);
    if (index == count)
        index = tokens_index(words, name_in(d, text_of(d)));
    if (index == count || !draft_below(d, 4))
        index = draft_below(d, count);
    else
        index += (draft_below(d, 2) ? 1 : -1) * (int)rng_scaled(&d->rng, RELATED_WORDS);
    return index < count ? tokens_get(words, index) : (struct bytes){0};
}

/* A name is used again, or one comes from the corpus, the program or a dictionary. */
static struct bytes some_word(struct draft *d, struct bytes old) {
    uint32_t way = draft_below(d, 8);
    struct bytes word = way < 3   ? word_related_to(d, old)
                        : way < 4 ? draft_token(d)
                                  : (struct bytes){0};
    if (word.size && word.data[0] > ' ' && word.data[0] < 0x7f)
        return word;
    struct bytes text = way % 2 || !d->sources->partner.size ? text_of(d) : d->sources->partner;
    /* A name is likeliest to be used near where it was last. */
    size_t at = (uintptr_t)old.data - (uintptr_t)d->data, back = lesser(at, RECENT_BYTES);
    if (way == 7 && at && at < d->size)
        text = (struct bytes){d->data + at - back, back};
    return name_in(d, text);
}

static bool change_word_at(struct draft *d, uint32_t offset) {
    struct span name = token_from(text_of(d), offset, text_is_name);
    struct bytes word = some_word(d, span_bytes(text_of(d), name));
    return !is_empty(name) && word.size && put(d, name, word);
}

static bool change_word(struct draft *d) {
    return change_word_at(d, some_offset(d));
}

/* Also the next use of the name, as in an end tag; or all later ones. */
static bool rename_word(struct draft *d) {
    struct span name = token_from(text_of(d), some_offset(d), text_is_name);
    struct cutting both;
    both.size = 0;
    struct bytes old = {both.data, name.end - name.begin};
    if (!old.size || !add(&both, span_bytes(text_of(d), name)) || !add(&both, some_word(d, old)) ||
        both.size == old.size || text_find_name(text_of(d), name.end, old) == d->size)
        return false;
    struct bytes word = {both.data + old.size, both.size - old.size};
    uint32_t made = 0;
    for (uint32_t most = draft_below(d, 2) ? 2 : 8;
         made < most && name.begin < d->size && put(d, name, word); made++) {
        name.begin = text_find_name(text_of(d), name.begin + word.size, old);
        name.end = name.begin + old.size;
    }
    return made > 0;
}

static bool insert_word(struct draft *d) {
    struct span token = syntax_token(text_of(d), some_offset(d));
    struct bytes word = some_word(d, span_bytes(text_of(d), token));
    struct cutting spaced;
    spaced.size = 0;
    return word.size && add(&spaced, LITERAL_BYTES(" ")) && add(&spaced, word) &&
           add(&spaced, LITERAL_BYTES(" ")) &&
           put(d, (struct span){token.end, token.end}, (struct bytes){spaced.data, spaced.size});
}

/* Buffers for names and strings have limits that no other edit of tokens comes near. */
static bool stretch_word(struct draft *d) {
    struct span name = token_from(text_of(d), some_offset(d), text_is_name);
    if (is_empty(name) || !draft_room(d))
        return false;
    uint32_t added = draft_length(d, draft_room(d));
    memset(draft_resize(d, name.end, 0, added), d->data[name.end - 1], added);
    return true;
}

/* Other tokens */

static struct bytes some_operator(struct draft *d) {
    static const uint8_t marks[] = "+-*/%<>=!&|^~.,:;#@?$";
    struct bytes donor = some_donor(d);
    struct span run = token_from(donor, draft_below(d, donor.size), is_operator);
    if (is_empty(run) || !draft_below(d, 3))
        return (struct bytes){marks + draft_below(d, sizeof marks - 1), 1};
    run.end += run.end < donor.size && is_operator(donor.data[run.end]);
    return span_bytes(donor, run);
}

static bool change_operator(struct draft *d) {
    struct span old = token_from(text_of(d), some_offset(d), is_operator);
    if (is_empty(old))
        return false;
    old.end -= !draft_below(d, 4);
    return put(d, old, some_operator(d));
}

/* A name or a number with the brackets that follow it, or a group by itself. */
static struct span term_from(struct bytes text, uint32_t offset, bool is_group) {
    if (is_group)
        return syntax_next_group(text, offset);
    struct span term = token_from(text, offset, text_is_name);
    if (!is_empty(term) && term.end < text.size && text.data[term.end] == '(')
        term.end = syntax_piece_end(text, term.end);
    return term;
}

static struct bytes some_term(struct draft *d, struct cutting *room) {
    static const char *const reals[] = {"0.0", "0.5", "1e308", "-1e-308", "0x7f", "1.0e2"};
    uint32_t way = draft_below(d, 8);
    if (way == 0) {
        const char *real = reals[draft_below(d, sizeof reals / sizeof *reals)];
        return (struct bytes){(const uint8_t *)real, strlen(real)};
    }
    if (way == 1)
        return (struct bytes){room->data, draft_number(d, 0, room->data)};
    struct bytes donor = some_donor(d);
    return span_bytes(donor, term_from(donor, draft_below(d, donor.size), way < 4));
}

static bool change_term(struct draft *d) {
    struct cutting room;
    struct span old = term_from(text_of(d), some_offset(d), !draft_below(d, 4));
    struct bytes term = draft_below(d, 6) ? some_term(d, &room) : some_operator(d);
    return !is_empty(old) && term.size && put(d, old, term);
}

/* x becomes x + y, or x, y. */
static bool extend_term(struct draft *d) {
    struct cutting room, more;
    struct span old = term_from(text_of(d), some_offset(d), !draft_below(d, 4));
    more.size = 0;
    return !is_empty(old) &&
           add(&more, draft_below(d, 3) ? some_operator(d) : LITERAL_BYTES(",")) &&
           add(&more, some_term(d, &room)) &&
           put(d, (struct span){old.end, old.end}, (struct bytes){more.data, more.size});
}

/* x becomes f(x), or just (x). */
static bool wrap_term(struct draft *d) {
    static const uint8_t pairs[] = "()()()()[]{}\"\"''";
    const uint8_t *pair = pairs + 2 * (size_t)draft_below(d, sizeof pairs / 2);
    struct span old = term_from(text_of(d), some_offset(d), !draft_below(d, 4));
    struct cutting whole;
    whole.size = 0;
    return !is_empty(old) &&
           (*pair != '(' || !draft_below(d, 4) || add(&whole, some_word(d, (struct bytes){0}))) &&
           add(&whole, (struct bytes){pair, 1}) && add(&whole, span_bytes(text_of(d), old)) &&
           add(&whole, (struct bytes){pair + 1, 1}) &&
           put(d, old, (struct bytes){whole.data, whole.size});
}

/* Balanced pieces */

/* Whole pieces from the offset on, up to the next token like `stop`, or to where the brackets or
 * the element around them end. */
static struct span phrase_until(struct bytes text, uint32_t offset, struct bytes stop) {
    struct span phrase = {offset, offset};
    for (int i = 0; i < PIECES_LIMIT; i++) {
        uint32_t end = syntax_piece_end(text, phrase.end);
        if (end == phrase.end ||
            (i && bytes_equal(span_bytes(text, syntax_token(text, phrase.end)), stop)))
            return phrase;
        phrase.end = end;
    }
    return (struct span){offset, offset};
}

/* An item of a list, a statement, an attribute or an element, with what comes before it. */
static struct span phrase_at(struct bytes text, uint32_t offset) {
    struct span first = syntax_token(text, offset);
    struct span phrase = phrase_until(text, first.begin, span_bytes(text, first));
    /* The last attribute of a tag ends with that tag. */
    for (uint32_t at = first.end; text_is_space(text.data[offset]) && at < phrase.end;
         at = syntax_piece_end(text, at))
        if (text.data[at] == '>' ||
            (text.data[at] == '/' && at + 1 < text.size && text.data[at + 1] == '>'))
            phrase.end = at;
    return phrase;
}

static struct span some_pieces(struct draft *d, struct bytes text, uint32_t offset) {
    struct span pieces = {syntax_token(text, offset).begin, 0};
    pieces.end = pieces.begin;
    for (uint32_t count = rng_scaled(&d->rng, 8); count; count--)
        pieces.end = syntax_piece_end(text, pieces.end);
    return pieces;
}

static bool erase_pieces(struct draft *d) {
    uint32_t offset = some_offset(d), way = draft_below(d, 3);
    return put(d,
               way == 0   ? phrase_at(text_of(d), offset)
               : way == 1 ? syntax_next_group(text_of(d), offset)
                          : some_pieces(d, text_of(d), offset),
               (struct bytes){0});
}

/* Half of the time the copy is given another word, since many things may be declared only once. */
static bool insert_pieces(struct draft *d, uint32_t gap, struct bytes pieces) {
    if (!put(d, (struct span){gap, gap}, pieces))
        return false;
    if (draft_below(d, 2))
        change_word_at(d, gap + (draft_below(d, 2) ? 0 : draft_below(d, pieces.size)));
    return true;
}

static bool double_phrase(struct draft *d) {
    struct span phrase = phrase_at(text_of(d), some_offset(d));
    return insert_pieces(d, phrase.begin, span_bytes(text_of(d), phrase));
}

/* Where such a token stands in a donor, from a random place on; or the donor's size. */
static uint32_t find_token(struct draft *d, struct bytes donor, struct bytes token) {
    bool is_name = text_is_name(token.data[0]);
    for (uint32_t from = draft_below(d, donor.size);; from = 0) {
        struct bytes part = {donor.data, lesser(donor.size, from + SYNTAX_PIECE_LIMIT)};
        const uint8_t *mark = memchr(part.data + from, token.data[0], part.size - from);
        uint32_t found = !mark     ? part.size
                         : is_name ? text_find_name(part, mark - part.data, token)
                                   : (size_t)(mark - part.data);
        if (found < part.size || from == 0)
            return found < part.size ? found : donor.size;
    }
}

/* Brings in a phrase that begins as the one here does, beside it or in its place. */
static bool borrow_phrase(struct draft *d) {
    struct bytes donor = some_donor(d);
    struct span own = phrase_at(text_of(d), some_offset(d));
    if (is_empty(own))
        return false;
    uint32_t from =
        find_token(d, donor, span_bytes(text_of(d), syntax_token(text_of(d), own.begin)));
    struct bytes phrase =
        from < donor.size ? span_bytes(donor, phrase_at(donor, from)) : (struct bytes){0};
    return phrase.size &&
           (draft_below(d, 3) ? insert_pieces(d, own.begin, phrase) : put(d, own, phrase));
}

/* Replaces what lies between two tokens with what lies between the same two elsewhere. */
static bool borrow_between(struct draft *d) {
    struct bytes text = text_of(d), donor = some_donor(d);
    struct span first = token_from(text, some_offset(d), is_visible);
    if (is_empty(first) || first.end == text.size)
        return false;
    struct span own = {first.end, some_pieces(d, text, first.end).end};
    struct span last = token_from(text, own.end, is_visible);
    uint32_t from = find_token(d, donor, span_bytes(text, first));
    if (own.end < own.begin || from == donor.size)
        return false;
    own.end = last.begin < own.begin ? own.begin : last.begin;
    struct span other = phrase_until(donor, syntax_token(donor, from).end, span_bytes(text, last));
    return !is_empty(other) && put(d, own, span_bytes(donor, other));
}

/* A group of the same kind takes this one's place, follows it, or goes into it. One from the input
 * itself may hold this one, which nests them deeper. */
static bool borrow_group(struct draft *d) {
    struct bytes donor = some_donor(d);
    struct span own = syntax_next_group(text_of(d), some_offset(d));
    if (is_empty(own))
        return false;
    uint32_t from = find_token(d, donor, (struct bytes){d->data + own.begin, 1});
    struct bytes group = span_bytes(donor, syntax_next_group(donor, from));
    if (!group.size || group.data[0] != d->data[own.begin])
        return false;
    uint32_t way = draft_below(d, 4);
    if (way < 2 || group.data[0] != '<')
        return put(d, way ? own : (struct span){own.end, own.end}, group);
    const uint8_t *tag_end = memchr(d->data + own.begin, '>', own.end - own.begin);
    return insert_pieces(d, way == 2 && tag_end ? tag_end + 1 - d->data : own.begin, group);
}

const struct edit text_edits[TEXT_EDIT_COUNT] = {
    {change_word, 16},    {rename_word, 5},   {insert_word, 5},    {stretch_word, 1},
    {change_operator, 5}, {change_term, 8},   {extend_term, 5},    {wrap_term, 4},
    {erase_pieces, 6},    {double_phrase, 6}, {borrow_phrase, 12}, {borrow_between, 10},
    {borrow_group, 10},
};
