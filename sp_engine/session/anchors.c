#include "sp_engine/session/anchors.h"

#include "sp_base/alloc.h"

/* Leaves room for the anchors that count from the start of the reply. */
#define TEXT_CHOICES (ANCHOR_CHOICES - 6)
#define LEAST_NAME 4

struct proposals {
    struct bytes reply;
    const struct token *token;
    struct sp_echo *echoes;
    size_t count;
};

/* The anchor is the reply's bytes from `begin` to `end`, or the last of them. */
static void propose(struct proposals *list, size_t begin, size_t end) {
    const struct token *token = list->token;
    size_t size = MIN(end - begin, SP_ANCHOR_LIMIT);
    const uint8_t *anchor = list->reply.data + end - size;
    /* With what follows it in a session, such an anchor could spell a mark. */
    if (end > token->at || token->at - end > UINT8_MAX || list->count == ANCHOR_CHOICES ||
        memchr(anchor, SP_EVENT_MARK[0], size))
        return;
    list->echoes[list->count++] =
        (struct sp_echo){.skip = (uint8_t)(token->at - end),
                         .size = token->is_word ? 0 : (uint8_t)token->size,
                         .anchor_size = (uint8_t)size,
                         .anchor = anchor};
}

static size_t word_before(struct bytes reply, size_t end) {
    size_t begin = end;
    while (begin && end - begin <= TOKEN_LIMIT && sp_is_word_byte(reply.data[begin - 1]))
        begin--;
    return begin;
}

/* Where the fixed text that ends at `end` begins, going back over at most `words` words. */
static size_t fixed_before(struct bytes reply, size_t end, size_t words) {
    size_t at = end;
    while (at && end - at < SP_ANCHOR_LIMIT && is_text_byte(reply.data[at - 1])) {
        size_t word = word_before(reply, at);
        if (word < at && (!words-- || token_may_vary(reply, word, at - word)))
            break;
        at = word < at ? word : at - 1;
        /* The line before may be another one next time. */
        if (reply.data[at] == '\n')
            return at + 1 < end ? at + 1 : at;
    }
    return at;
}

/* The name alone comes before more words, which may be a user's or a file's. An anchor further
 * back holds only while the fields in between keep their lengths. */
static void propose_text(struct proposals *list) {
    struct bytes reply = list->reply;
    for (size_t end = list->token->at;
         end && list->token->at - end <= UINT8_MAX && list->count + 1 < TEXT_CHOICES;) {
        size_t name = fixed_before(reply, end, 1), begin = fixed_before(reply, end, SIZE_MAX);
        size_t least =
            list->token->is_binary || !is_text((struct bytes){reply.data, end}) ? LEAST_NAME : 1;
        if (end - name >= least)
            propose(list, name, end);
        if (begin < name && end - begin >= least && end - name < SP_ANCHOR_LIMIT)
            propose(list, begin, end);
        if (least > 1)
            break;
        end = MIN(word_before(reply, begin), end - 1);
    }
}

size_t anchors_propose(struct bytes reply, const struct token *token,
                       struct sp_echo echoes[ANCHOR_CHOICES]) {
    struct proposals list = {reply, token, echoes, 0};
    size_t at = token->at;
    propose_text(&list);
    /* A tag and a length find their value wherever it has moved to. */
    if (at >= 2 && reply.data[at - 1] == token->size && reply.data[at - 2])
        propose(&list, at - 2, at);
    /* Nothing tells which bytes of a binary reply vary, so the fewer the better. The first are
     * mostly its type. */
    for (size_t size = 0; size <= 4; size += MAX(size, 1))
        propose(&list, 0, size);
    if (at)
        propose(&list, at - MIN(at, 4), at);
    return list.count;
}
