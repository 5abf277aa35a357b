# A worker's image: afl-fuzz, one target and its seeds, without a compiler.
# From the root of the checkout:
#
#   docker build -f experimental/cluster/Dockerfile -t afl-sp-target:0.1.0 .
#
# Replace the last step of the first stage with the build of your own target.
FROM debian:bookworm AS build
RUN apt-get update && apt-get install -y --no-install-recommends make
COPY . /src
WORKDIR /src
RUN make clean && make deps all
RUN mkdir -p /fuzz/seeds && printf a >/fuzz/seeds/a && \
    ./afl-sp-cc -O2 -fsanitize=fuzzer testcases/challenges/maze.c -o /fuzz/target

FROM debian:bookworm-slim
RUN apt-get update && \
    apt-get install -y --no-install-recommends libjansson4 libxxhash0 zlib1g llvm && \
    rm -rf /var/lib/apt/lists/*
COPY --from=build /src/afl-fuzz /usr/local/bin/afl-sp-fuzz
COPY --from=build /src/afl-sp-replay /src/afl-sp-report /usr/local/bin/
COPY --from=build /fuzz /fuzz
USER 10001
ENTRYPOINT ["afl-sp-fuzz"]
