#!/usr/bin/python3
"""Measures afl-sp. Any benchmark can be stopped, and goes on when it is run again."""
import argparse
import importlib
import pkgutil

from yard import benchmarks, site
from yard.shell import as_command


def command_line() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=__doc__)
    commands = parser.add_subparsers(required=True, metavar="BENCHMARK")
    for found in pkgutil.iter_modules(benchmarks.__path__):
        module = importlib.import_module(f"{benchmarks.__name__}.{found.name}")
        command = commands.add_parser(found.name, description=module.__doc__,
                                      help=str(module.__doc__).splitlines()[0])
        module.add_options(command)
        site.add_options(command)
        command.set_defaults(main=module.main)
    return parser


def main() -> None:
    options = command_line().parse_args()
    where = site.from_options(options)
    where.step_aside()
    with as_command():
        options.main(where, options)


if __name__ == "__main__":
    main()
