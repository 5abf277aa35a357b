"""One module for each benchmark. Each has add_options(parser) and main(site, options)."""
