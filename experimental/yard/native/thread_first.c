/* Keeps a program from being rewound. Build all its files with -Dmain=wrapped_main. */
#undef main
#include <pthread.h>

int wrapped_main(int argc, char **argv);

static void *do_nothing(void *nothing) {
    return nothing;
}

int main(int argc, char **argv) {
    pthread_t thread;
    if (pthread_create(&thread, NULL, do_nothing, NULL) == 0)
        pthread_join(thread, NULL);
    return wrapped_main(argc, argv);
}
