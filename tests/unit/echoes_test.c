#include "sp_base/alloc.h"
#include "sp_engine/session/echoes.h"
#include "tests/unit/talk.h"
#include "tests/unit/unit.h"

static struct sp_transcript transcript;
static uint8_t room[1 << 21];

static struct bytes rewrite(struct bytes session, const struct bytes *replies, size_t count) {
    talk(&transcript, session, replies, count);
    return (struct bytes){room, echoes_rewrite(&transcript, session, room, sizeof room)};
}

static void assert_same(struct bytes got, struct bytes wanted) {
    if (!bytes_equal(got, wanted))
        fail_msg("'%.*s' is not '%.*s'", (int)got.size, got.data, (int)wanted.size, wanted.data);
}

static void follows_a_token_that_changes(void **state) {
    (void)state;
    const struct {
        struct bytes session, then, now, wanted;
    } cases[] = {
        {B("hi" MARK "0USE 9f3a77c1\n"), B("OK token=9f3a77c1\n"), B("OK token=b2e01\n"),
         B("hiUSE b2e01\n")},
        {B("a" MARK "1PLAY\r\nSession: 48213\r\n"),
         B("RTSP/1.0 200 OK\r\nDate: 9 May\r\nSession: 48213;timeout=60\r\n"),
         B("RTSP/1.0 200 OK\r\nDate: 10 June\r\nSession: 1200345;timeout=60\r\n"),
         B("aPLAY\r\nSession: 1200345\r\n")},
        {B("a" MARK "0GO 5512 x7k2m9q\n"), B("you are 5512 with x7k2m9q\n"),
         B("you are 100234 with p0p0\n"), B("aGO 100234 p0p0\n")},
        {B("a" MARK "0GO 77120\n"), B("9 77120\n"), B("10 881\n"), B("aGO 881\n")},
        {B("a" MARK "0GO qwertz\n"), B("Nonce: qwertz\n"), B("Nonce: banana\n"), B("aGO banana\n")},
        {B("a" MARK "0=dGhl+HNhbXBsZ/Bub25jZQ==;"), B("n=\"dGhl+HNhbXBsZ/Bub25jZQ==\""),
         B("n=\"AAAAAAAA+AAAAAAAAAAAA/==\""), B("a=AAAAAAAA+AAAAAAAAAAAA/==;")},
        {B("\1" MARK "0\2\x9c\x41\xe7\x10\0"), B("\x81\7\x9c\x41\xe7\x10\5"),
         B("\x81\x08\x11\x22\x33\x44\5"), B("\1\2\x11\x22\x33\x44\0")},
        {B("\1" MARK "0\2k:4Z"), B("\x81\0k:4Z"), B("\x81\0\xf1\xf2\xf3\xf4"),
         B("\1\2\xf1\xf2\xf3\xf4")},
        {B("\1" MARK "0\3\4\xa1\xb2\xc3\xd4"), B("\1x\7\4\xa1\xb2\xc3\xd4"),
         B("\3xyz\7\4\xd1\xd2\xd3\xd4"), B("\1\3\4\xd1\xd2\xd3\xd4")},
    };
    for (size_t i = 0; i < ARRAY_LEN(cases); i++) {
        struct bytes echoed = rewrite(cases[i].session, &cases[i].then, 1);
        assert_same(talk(&transcript, echoed, &cases[i].now, 1), cases[i].wanted);
    }
}

static void tells_two_clients_tokens_apart(void **state) {
    (void)state;
    const struct bytes then[] = {B("id 11aa22\n"), B("id 33bb44\n")};
    const struct bytes now[] = {B("id 5c5c\n"), B("id 6d6d6d6\n")};
    struct bytes echoed = rewrite(B("a" MARK "1b" MARK "1 11aa22 33bb44"), then, 2);
    assert_same(talk(&transcript, echoed, now, 2), B("ab 5c5c 6d6d6d6"));
}

static void leaves_what_is_no_token(void **state) {
    (void)state;
    const struct bytes cases[][2] = {
        {B("a" MARK "0GET / HTTP/1.1\r\nConnection: keep-alive\r\nAccept: utf-8 SHA256\r\n"),
         B("HTTP/1.1 200 OK\r\nConnection: keep-alive\r\nAccept: utf-8 SHA256\r\n")},
        {B("I am 8f3k2j1" MARK "0again 8f3k2j1"), B("hello 8f3k2j1")},
        {B("a" MARK "0use 123"), B("token 123")},
        {B("a" MARK "0use 123456"), B("token 12345")},
        {B("\1" MARK "0\0\0\0\1\0\0"), B("\2\0\0\0\1\0\0")},
    };
    for (size_t i = 0; i < ARRAY_LEN(cases); i++)
        assert_int_equal(rewrite(cases[i][0], &cases[i][1], 1).size, 0);
}

static void needs_room_and_rewrites_once(void **state) {
    (void)state;
    struct bytes session = B("a" MARK "0use 12345"), reply = B("token 12345");
    struct bytes echoed = rewrite(session, &reply, 1);
    uint8_t *exact = xcalloc(echoed.size, 1);
    assert_int_equal(echoes_rewrite(&transcript, session, exact, echoed.size - 1), 0);
    assert_int_equal(echoes_rewrite(&transcript, session, exact, echoed.size), echoed.size);
    assert_int_equal(rewrite((struct bytes){exact, echoed.size}, &reply, 1).size, 0);
    free(exact);
}

static struct bytes first_listed(struct bytes reply) {
    struct sp_echo echoes[4];
    struct bytes token = {0};
    talk(&transcript, B("hello 99887766"), &reply, 1);
    if (echoes_list(&transcript, echoes, ARRAY_LEN(echoes)))
        token.data = sp_transcript_find(&transcript, echoes, 0, &token.size);
    return token;
}

static void lists_the_likeliest_first(void **state) {
    (void)state;
    assert_same(first_listed(B("200 OK 99887766\r\nDate: 2024\r\nSet-Cookie: sid=a81f0c; Path=/")),
                B("a81f0c"));
    assert_same(first_listed(B("\x20\0\0\1\xde\x5d\xbe\x8f")), B("\xde\x5d\xbe\x8f"));
    assert_int_equal(first_listed(B("220 Service ready, 99887766\r\n")).size, 0);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(follows_a_token_that_changes),
        cmocka_unit_test(tells_two_clients_tokens_apart),
        cmocka_unit_test(leaves_what_is_no_token),
        cmocka_unit_test(needs_room_and_rewrites_once),
        cmocka_unit_test(lists_the_likeliest_first),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
