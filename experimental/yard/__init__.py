"""What the benchmarks share: programs, builds, fuzzers, trials and their statistics."""
