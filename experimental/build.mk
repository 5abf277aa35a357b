.PHONY: deps-bench

# What experimental/bench.py needs, on top of `make deps`.
deps-bench:
	$(if $(filter 0,$(shell id -u)),,sudo) apt-get install -y --no-install-recommends $(BENCH_PACKAGES)
