"""How time and memory grow from a tenth of a large job: many seeds, and a very large target."""
import argparse
import random
import tempfile
import time

from .. import one_run, report, stats
from ..programs import NLOHMANN_JSON, Program
from ..shell import run
from ..site import Site

VARIABLES_PER_FILE = 1000
BRANCHES_PER_VARIABLE = 5  # Each gives two edges.


def add_options(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("--seeds", type=int, default=100_000, help="in the large job (default: 100000)")
    add("--variables", type=int, default=50_000,
        help="in the large target, with ten edges for each (default: 50000)")
    add("--executions", type=int, default=1_000_000,
        help="of fuzzing, in the jobs that fuzz (default: 1000000)")
    add("--trials", type=int, default=3, help="of each job (default: 3)")


def many_seeds(site: Site, count: int) -> Program:
    folder = site.work / "generated" / f"seeds-{count}"
    if not (folder / str(count - 1)).exists():
        folder.mkdir(parents=True, exist_ok=True)
        values = ["null", "true", "-1.5e3", '"text"', "[]", "{}", '{"k": [0]}']
        choose = random.Random(1).choices
        for number in range(count):
            (folder / str(number)).write_text(f"[{number}, {', '.join(choose(values, k=6))}]")
    return NLOHMANN_JSON.with_seeds(f"{count}-seeds", folder)


def source_file(number: int) -> str:
    """Functions with one variable each. The volatile stores keep branches from becoming selects."""
    lines = ["extern volatile int sink;"]
    for index in range(VARIABLES_PER_FILE):
        branches = "".join(f" if (data[{n}] > {(index * 7 + n * 31) % 250}) sink = v{index} + {n};"
                           for n in range(1, BRANCHES_PER_VARIABLE + 1))
        lines.append(f"static void f{index}(const unsigned char *data) "
                     f"{{ int v{index} = data[0] % {index % 13 + 2};{branches} }}")
    table = ", ".join(f"f{index}" for index in range(VARIABLES_PER_FILE))
    lines.append(f"void (*const part{number}[])(const unsigned char *) = {{{table}}};")
    return "\n".join(lines)


def large_target(site: Site, variables: int) -> Program:
    """Each 8 bytes of input pick one function and give it its data."""
    folder = site.work / "generated" / f"target-{variables}"
    (folder / "seeds").mkdir(parents=True, exist_ok=True)
    (folder / "seeds/seed").write_bytes(bytes(range(32)))
    parts = [f"part{number}" for number in range(max(variables // VARIABLES_PER_FILE, 1))]
    for number, part in enumerate(parts):
        (folder / f"{part}.c").write_text(source_file(number))
    (folder / "main.c").write_text(f"""
        typedef void (*const function)(const unsigned char *);
        extern function {", ".join(f"{x}[]" for x in parts)};
        static function *parts[] = {{{", ".join(parts)}}};
        volatile int sink;
        int LLVMFuzzerTestOneInput(const unsigned char *data, unsigned long size) {{
            for (unsigned long at = 0; at + 8 <= size && at < 64; at += 8) {{
                unsigned pick = data[at + 6] << 8 | data[at + 7];
                parts[pick % {len(parts)}][pick / {len(parts)} % {VARIABLES_PER_FILE}](data + at);
            }}
            return 0;
        }}""")
    return Program(f"generated-{variables}", (f"{folder}/*.c",), folder / "seeds")


def measure(site: Site, program: Program, executions: int) -> one_run.Outcome:
    """Reads the seeds first, or the small job would find them cached and the large one not."""
    for seed in program.seeds.iterdir():
        seed.read_bytes()
    return one_run.fuzz(site, program, ["-E", executions])


def compare(site: Site, title: str, sizes: list[tuple[Program, int]], trials: int) -> list[str]:
    rounds = [[measure(site, *size) for size in sizes] for _ in range(trials)]
    seconds = [[x.seconds for x in runs] for runs in zip(*rounds)]
    user = [[x.user_seconds for x in runs] for runs in zip(*rounds)]
    memory = [[x.peak_mb for x in runs] for runs in zip(*rounds)]
    return [title, f"{int(rounds[0][1].instances[0]['total_edges']):,}",
            *map(stats.spread, seconds), stats.ratio(seconds[1], seconds[0]),
            stats.ratio(user[1], user[0]), *map(stats.middle, memory)]


def copy_seconds(site: Site, program: Program) -> float:
    """Start-up copies each seed to the queue, so it inherits how the file system scales."""
    with tempfile.TemporaryDirectory(dir=site.results) as folder, site.core_to_ourselves():
        began = time.monotonic()
        run(*site.pinned(), "cp", "-r", program.seeds, folder)
        return time.monotonic() - began


def copy_control(site: Site, programs: list[Program], trials: int) -> str:
    small, large = zip(*([copy_seconds(site, x) for x in programs] for _ in range(trials)))
    return (f"`cp -r` of the same seeds takes {stats.spread(small)} and {stats.spread(large)} s: "
            f"a growth of {stats.ratio(large, small)}.")


def main(site: Site, options: argparse.Namespace) -> None:
    # Start-up is measured alone, so that no fixed cost hides its growth. Fuzzing gets the same
    # budget at both sizes: a longer run goes on to longer inputs, whatever its seeds were.
    crowds = [(many_seeds(site, n), n) for n in (options.seeds // 10, options.seeds)]
    targets = [large_target(site, n) for n in (options.variables // 10, options.variables)]
    runs = f"{options.executions:,} runs"
    jobs = {f"Start-up on {options.seeds:,} seeds": [(x, 1) for x, _ in crowds],
            f"The same, and {runs}": [(x, n + options.executions) for x, n in crowds],
            f"{options.variables:,} variables, {runs}": [(x, options.executions) for x in targets]}
    rows = [compare(site, title, sizes, options.trials) for title, sizes in jobs.items()]
    header = ["Job", "Edges", "Seconds at a tenth", "In full", "Growth", "In user time",
              "Peak MB at a tenth", "In full"]
    report.publish(site, "scale", report.table(header, rows),
                   copy_control(site, [x for x, _ in crowds], options.trials))
