/* A small server with one bug. An owner logs in and writes a note; a guest who is given the owner's
 * token may join on another connection, and watch the note.
 *
 *   LOGIN user password    OPEN    WRITE text    SEAL    DROP      for the owner
 *   JOIN token             WATCH   PEEK          UNWATCH           for a guest
 *   QUIT
 *
 * Only a sealed note can be dropped, and its watchers are not told. One that peeks then crashes.
 * Usage: vault PORT */
#include <arpa/inet.h>
#include <poll.h>
#include <signal.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/random.h>
#include <unistd.h>

enum { CLIENTS = 8, LINE_SIZE = 256, TOKEN_BYTES = 12 };
enum role { STRANGER, OWNER, GUEST, WATCHER };

struct note {
    bool is_sealed;
    char text[LINE_SIZE];
};

struct client {
    int fd; /* 0 for a free place. */
    enum role role;
    char token[2 * TOKEN_BYTES + 1];
    struct note *note;
    struct client *host;
    size_t size;
    char line[LINE_SIZE];
};

static struct client clients[CLIENTS];

static void leave(struct client *client) {
    for (struct client *other = clients; other < clients + CLIENTS; other++) {
        if (other->host == client) {
            other->host = NULL;
            other->role = STRANGER;
        }
    }
    close(client->fd);
    free(client->note);
    *client = (struct client){0};
}

static const char *log_in(struct client *client) {
    unsigned char secret[TOKEN_BYTES];
    if (getrandom(secret, sizeof secret, 0) != sizeof secret)
        return "ERR try again";
    for (size_t i = 0; i < sizeof secret; i++)
        sprintf(client->token + 2 * i, "%02x", secret[i]);
    client->role = OWNER;
    dprintf(client->fd, "TOKEN %s\n", client->token);
    return "OK";
}

static const char *serve_stranger(struct client *client, const char *verb, const char *rest) {
    if (strcmp(verb, "LOGIN") == 0)
        return strcmp(rest, "demo opensesame") == 0 ? log_in(client) : "ERR wrong password";
    if (strcmp(verb, "JOIN") != 0)
        return "ERR log in first";
    for (struct client *host = clients; host < clients + CLIENTS; host++) {
        if (host->role == OWNER && strcmp(host->token, rest) == 0) {
            client->host = host;
            client->role = GUEST;
            return "OK";
        }
    }
    return "ERR no such token";
}

static const char *serve_owner(struct client *client, const char *verb, const char *rest) {
    struct note *note = client->note;
    if (strcmp(verb, "OPEN") == 0 && !note) {
        client->note = calloc(1, sizeof *note);
    } else if (strcmp(verb, "WRITE") == 0 && note && !note->is_sealed) {
        snprintf(note->text, sizeof note->text, "%s", rest);
    } else if (strcmp(verb, "SEAL") == 0 && note && note->text[0]) {
        note->is_sealed = true;
    } else if (strcmp(verb, "DROP") == 0 && note && note->is_sealed) {
        free(note);
        client->note = NULL;
    } else {
        return "ERR not now";
    }
    return "OK";
}

static const char *serve_guest(struct client *client, const char *verb) {
    const struct note *note = client->host->note;
    if (strcmp(verb, "WATCH") == 0 && note && !note->is_sealed)
        client->role = WATCHER;
    else if (strcmp(verb, "UNWATCH") == 0)
        client->role = GUEST;
    else if (strcmp(verb, "PEEK") == 0 && client->role == WATCHER)
        /* NOLINTNEXTLINE(clang-analyzer-core.NullDereference): the bug. */
        dprintf(client->fd, "%s %s\n", note->is_sealed ? "SEALED" : "DRAFT", note->text);
    else
        return "ERR not now";
    return "OK";
}

/* Returns false once the client is to leave. */
static bool serve_line(struct client *client) {
    char *rest = client->line, *verb = strsep(&rest, " ");
    if (strcmp(verb, "QUIT") == 0)
        return false;
    const char *answer = client->role == STRANGER ? serve_stranger(client, verb, rest ? rest : "")
                         : client->role == OWNER  ? serve_owner(client, verb, rest ? rest : "")
                                                  : serve_guest(client, verb);
    return dprintf(client->fd, "%s\n", answer) > 0;
}

static void serve(struct client *client) {
    char bytes[LINE_SIZE];
    ssize_t size = read(client->fd, bytes, sizeof bytes);
    bool stays = size > 0;
    for (ssize_t i = 0; stays && i < size; i++) {
        if (bytes[i] == '\n') {
            client->line[client->size] = 0;
            client->size = 0;
            stays = serve_line(client);
        } else if (bytes[i] != '\r' && client->size + 1 < LINE_SIZE) {
            client->line[client->size++] = bytes[i];
        }
    }
    if (!stays)
        leave(client);
}

static void admit(int fd) {
    for (struct client *client = clients; client < clients + CLIENTS; client++) {
        if (!client->fd) {
            client->fd = fd;
            dprintf(fd, "VAULT ready\n");
            return;
        }
    }
    close(fd);
}

int main(int argc, char **argv) {
    struct sockaddr_in address = {.sin_family = AF_INET,
                                  .sin_port = htons(argc > 1 ? strtoul(argv[1], NULL, 10) : 0),
                                  .sin_addr.s_addr = htonl(INADDR_LOOPBACK)};
    int door = socket(AF_INET, SOCK_STREAM, 0);
    if (bind(door, (struct sockaddr *)&address, sizeof address) || listen(door, CLIENTS)) {
        perror("vault");
        return 1;
    }
    signal(SIGPIPE, SIG_IGN);
    for (;;) {
        struct pollfd watched[CLIENTS + 1] = {[CLIENTS] = {.fd = door, .events = POLLIN}};
        for (int i = 0; i < CLIENTS; i++)
            watched[i] =
                (struct pollfd){.fd = clients[i].fd ? clients[i].fd : -1, .events = POLLIN};
        poll(watched, CLIENTS + 1, -1);
        for (int i = 0; i < CLIENTS; i++)
            if (watched[i].revents)
                serve(&clients[i]);
        if (watched[CLIENTS].revents)
            admit(accept(door, NULL, NULL));
    }
}
