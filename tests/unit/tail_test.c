#include "sp_mutate/messages.h"
#include "sp_mutate/tail.h"
#include "tests/unit/unit.h"

#include <regex.h>
#include <string.h>

#define GUARD 0xa5

TEST(mutants_are_never_empty_and_stay_in_their_buffer) {
    struct tail *tail = tail_new();
    struct havoc *havoc = havoc_new();
    struct rng rng = {1};
    uint8_t parent[40], buffer[129];
    tail_learn_move(tail, LITERAL_BYTES("a step"), false);
    for (int i = 0; i < 300000; i++) {
        size_t size = rng_scaled(&rng, sizeof parent), capacity = size + rng_scaled(&rng, 88) - 1;
        memset(parent, i, size);
        struct havoc_sources sources = {.partner = {parent, i % 3 ? size : 0}};
        struct tail_request request = {{parent, size}, i % 2, havoc, &sources, i % 50};
        buffer[capacity] = GUARD;
        assert_in_range(tail_mutate(tail, &rng, &request, buffer, capacity).size, 1, capacity);
        assert_int_equal(buffer[capacity], GUARD);
    }
    havoc_free(havoc);
    tail_free(tail);
}

static int count_of(struct tail *tail, bool mirrored, struct bytes wanted) {
    struct havoc *havoc = havoc_new();
    struct rng rng = {2};
    struct tail_request request = {LITERAL_BYTES("parent"), mirrored, havoc,
                                   &(struct havoc_sources){0}, 0};
    uint8_t buffer[256];
    int count = 0;
    for (int i = 0; i < 40000; i++)
        count += tail_mutate(tail, &rng, &request, buffer, sizeof buffer).size == wanted.size &&
                 memcmp(buffer, wanted.data, wanted.size) == 0;
    havoc_free(havoc);
    return count;
}

TEST(a_learnt_move_is_added_at_the_end_that_grows) {
    struct tail *forward = tail_new(), *backward = tail_new();
    assert_int_equal(count_of(forward, false, LITERAL_BYTES("parentXYZ")), 0);
    tail_learn_move(forward, LITERAL_BYTES("XYZ"), false);
    tail_learn_move(backward, LITERAL_BYTES("XYZ"), true);
    assert_true(count_of(forward, false, LITERAL_BYTES("parentXYZ")) > 200);
    assert_true(count_of(backward, true, LITERAL_BYTES("XYZparent")) > 200);
    tail_free(forward);
    tail_free(backward);
}

TEST(a_move_can_go_before_a_closing_byte) {
    struct tail *tail = tail_new();
    tail_learn_move(tail, LITERAL_BYTES("XYZ"), false);
    assert_true(count_of(tail, false, LITERAL_BYTES("parenXYZt")) > 10);
    tail_free(tail);
}

/* How many of 20,000 mutants of a text match an extended regular expression. */
static int matches_among_mutants(const char *text, const char *pattern) {
    struct tail *tail = tail_new();
    struct havoc *havoc = havoc_new();
    struct rng rng = {4};
    struct tail_request request = {
        {(const uint8_t *)text, strlen(text)}, false, havoc, &(struct havoc_sources){0}, 0};
    regex_t wanted;
    assert_int_equal(regcomp(&wanted, pattern, REG_EXTENDED | REG_NOSUB), 0);
    int count = 0;
    for (int i = 0; i < 20000; i++) {
        char buffer[256];
        size_t size = tail_mutate(tail, &rng, &request, (uint8_t *)buffer, sizeof buffer - 1).size;
        buffer[size] = 0;
        count += strlen(buffer) == size && regexec(&wanted, buffer, 0, NULL, 0) == 0;
    }
    regfree(&wanted);
    havoc_free(havoc);
    tail_free(tail);
    return count;
}

TEST(whole_records_of_a_text_are_appended_and_renumbered) {
    const char *text = "open=1\nwrite=1\nclose=1\n";
    assert_true(matches_among_mutants(text, "^((open|write|close)=1\n+){5,}[a-z]+=1$") > 20);
    assert_true(matches_among_mutants(text, "^((open|write|close)=[0-9]\n+){5,}[a-z]+=[2-9]$") >
                20);
}

TEST(a_list_gets_another_item_and_stays_closed) {
    assert_true(matches_among_mutants("{\"go\":[\"up\",\"left\"]}",
                                      "^\\{\"go\":\\[\"up\",\"left\",\"(go|up)\"]}$") > 20);
    assert_true(matches_among_mutants("[{x:1},{x:2}]", "^\\[\\{x:1},\\{x:2},\\{x:[3-9]}]$") > 10);
}

TEST(mutants_of_a_text_stay_in_their_buffer) {
    static const char alphabet[] = "ab12,\n\"'[]{} ";
    struct tail *tail = tail_new();
    struct havoc *havoc = havoc_new();
    struct rng rng = {5};
    uint8_t parent[40], buffer[129];
    for (int i = 0; i < 300000; i++) {
        size_t size = rng_scaled(&rng, sizeof parent), capacity = size + rng_scaled(&rng, 88) - 1;
        for (size_t at = 0; at < size; at++)
            parent[at] = alphabet[rng_below(&rng, sizeof alphabet - 1)];
        struct havoc_sources sources = {.partner = {parent, i % 3 ? size : 0}};
        struct tail_request request = {{parent, size}, i % 2, havoc, &sources, i % 50};
        buffer[capacity] = GUARD;
        assert_in_range(tail_mutate(tail, &rng, &request, buffer, capacity).size, 1, capacity);
        assert_int_equal(buffer[capacity], GUARD);
    }
    havoc_free(havoc);
    tail_free(tail);
}

TEST(messages_are_inserted_repeated_deleted_and_swapped_whole) {
    struct message_store *store = message_store_new();
    struct rng rng = {3};
    message_store_add(store, &rng, LITERAL_BYTES("<new>"), 1, true);
    assert_int_equal(message_store_match(store, LITERAL_BYTES("<new><a>")), 5);
    assert_int_equal(message_store_match(store, LITERAL_BYTES("<new")), 0);
    struct script parent = {2, {LITERAL_BYTES("<a>"), LITERAL_BYTES("<bb>")}};
    struct message_request request = {&parent, .store = store, .havoc = havoc_new(),
                                      .sources = &(struct havoc_sources){0}};
    const char *wanted[] = {"<a><new><bb>", "<a><a><bb>", "<bb>", "<bb><a>", "<a><bb><new>"};
    unsigned seen = 0;
    for (int i = 0; i < 5000; i++) {
        char buffer[32] = "";
        size_t size = messages_mutate(&rng, &request, (uint8_t *)buffer, sizeof buffer - 1);
        assert_in_range(size, 1, sizeof buffer - 1);
        buffer[size] = 0;
        for (int k = 0; k < 5; k++)
            seen |= (unsigned)(strcmp(buffer, wanted[k]) == 0) << k;
    }
    assert_int_equal(seen, 31);
    havoc_free(request.havoc);
    message_store_free(store);
}

static int passes_in_1000(struct bytes mutant) {
    struct rng rng = {1};
    int passes = 0;
    for (int i = 0; i < 1000; i++)
        passes += tail_is_worth_running(LITERAL_BYTES("0123456789abcdef"), mutant, 2, &rng);
    return passes;
}

TEST(a_mutant_is_run_the_more_seldom_the_less_it_shares_with_its_parent) {
    assert_int_equal(passes_in_1000(LITERAL_BYTES("0123456789abcdef++")), 1000);
    assert_int_equal(passes_in_1000(LITERAL_BYTES("012+")), 1000);
    assert_in_range(passes_in_1000(LITERAL_BYTES("0123456789abcdef++++")), 450, 550);
    assert_in_range(passes_in_1000(LITERAL_BYTES("+123456789abcdef++++")), 70, 130);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(mutants_are_never_empty_and_stay_in_their_buffer),
        cmocka_unit_test(a_learnt_move_is_added_at_the_end_that_grows),
        cmocka_unit_test(a_move_can_go_before_a_closing_byte),
        cmocka_unit_test(whole_records_of_a_text_are_appended_and_renumbered),
        cmocka_unit_test(a_list_gets_another_item_and_stays_closed),
        cmocka_unit_test(mutants_of_a_text_stay_in_their_buffer),
        cmocka_unit_test(a_mutant_is_run_the_more_seldom_the_less_it_shares_with_its_parent),
        cmocka_unit_test(messages_are_inserted_repeated_deleted_and_swapped_whole),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
