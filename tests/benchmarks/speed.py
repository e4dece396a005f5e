"""Compares iloo's wall time, including start-up, with one step of a tool that its users already run.

Simulates the inputs in the --work directory, and prints a Markdown row for each case in the manual, or for each case
whose name and shape contain all of `words`. Run it on an idle machine.
"""

import argparse
import functools
import os
import statistics
import subprocess
import time
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from pathlib import Path

import xlsxwriter

from tools import BENCHMARK_DIRECTORY, ROOT, format_markdown_table, run_command

SHAPES = {
    "tiny": (2_000, 16),
    "small": (20_000, 40),
    "usual": (60_000, 100),
    "cohort": (60_000, 1_000),
    "clinic": (20_000, 1_000),
    "tall": (600_000, 100),
    "wide": (20_000, 10_000),
}
READ_WRITE_PEER = "fread + fwrite"
MODERATED_RUN_PEER = "a moderated run"
ALL_SHAPES = "tiny small usual cohort tall wide"


@dataclass(frozen=True)
class Case:
    name: str
    arguments: str  # Paths are relative to the shape's directory. Files named out.* are outputs.
    shapes: str
    peer: str = READ_WRITE_PEER
    source: str = "counts.tsv"
    single_thread_shapes: str = "usual"


CASES = [
    Case("flags", "counts.tsv", ALL_SHAPES, single_thread_shapes=ALL_SHAPES),
    Case("flags", "counts.tsv", "cohort", "fread"),
    Case("flags", "counts.tsv", "small", "the paper's algorithm in R"),
    Case("groups of 5", "counts.tsv --samples sheet.tsv", "usual cohort tall wide"),
    Case("TMM", "counts.tsv --normalize tmm", "tiny usual", "calcNormFactors"),
    Case("TMM", "counts.tsv --normalize tmm", "tall wide"),
    Case("median-ratio", "counts.tsv --normalize median-ratio", "tiny usual tall wide", "estimateSizeFactors"),
    Case("moderated", "counts.tsv --method moderated", "tiny small", "DESeq", single_thread_shapes="small"),
    Case("moderated", "counts.tsv --method moderated", "usual cohort tall wide"),
    Case("moderated, no factors", "counts.tsv --method moderated --no-factors", "usual wide"),
    Case("moderated, groups of 5", "counts.tsv --method moderated --samples sheet.tsv", "usual"),
    Case("CSV in", "counts.csv", "usual tall", source="counts.csv"),
    Case("fractions in", "fractions.tsv", "usual tall", source="fractions.tsv"),
    Case("gzip in", "counts.tsv.gz", "usual tall", "gzip -dc", "counts.tsv.gz"),
    Case("zstd in", "counts.tsv.zst", "usual", "zstd -dc", "counts.tsv.zst"),
    Case("bzip2 in", "counts.tsv.bz2", "usual", "bzip2 -dc", "counts.tsv.bz2"),
    Case("xz in", "counts.tsv.xz", "usual", "xz -dc", "counts.tsv.xz"),
    Case("workbook in", "counts.xlsx", "tiny usual", "read_excel", "counts.xlsx"),
    Case("pipe in", "-", "usual tall wide"),
    Case("a file a sample", "files", "usual cohort", source="files"),
    Case("values", "counts.tsv --format values", "usual wide"),
    Case("outliers", "counts.tsv --format outliers", "usual tall wide"),
    Case("all", "counts.tsv --format all", "tiny usual"),
    Case("all, moderated", "counts.tsv --format all --method moderated", "usual"),
    Case("gzip out", "counts.tsv -o out.tsv.gz", "usual tall"),
    Case("CSV out", "counts.tsv -o out.csv", "usual"),
    Case("workbook out", "counts.tsv -o out.xlsx", "usual", "fread"),
    Case("verdicts", "counts.tsv --sample-summary out.samples", "usual cohort wide"),
    Case("verdicts, groups of 5", "counts.tsv --samples sheet.tsv --sample-summary out.samples", "cohort wide"),
    Case("summaries", "counts.tsv --sample-summary out.samples --feature-summary out.features", "usual tall wide"),
    Case("cleaned", "counts.tsv --cleaned out.cleaned", "usual tall wide"),
    Case("report", "counts.tsv --report out.html", "tiny usual cohort tall wide"),
    Case("iloo learn", "learn counts.tsv -o out.iloo", "small usual clinic", MODERATED_RUN_PEER),
    Case("a patient", "patient.tsv --reference cohort.iloo --format outliers", "clinic", source="patient.tsv"),
    Case("1,000 patients", "counts.tsv --reference cohort.iloo", "clinic", MODERATED_RUN_PEER),
    Case("iloo matrix", "matrix counts.tsv", "tiny usual tall wide"),
    Case("iloo depth", "depth counts.tsv", "tiny usual tall wide", "fread"),
    Case(
        "iloo simulate", "simulate --features {} --replicates {} --truth out.truth", "small usual", "rnbinom + fwrite"
    ),
    Case("iloo score", "score --truth truth.tsv flags.tsv", "usual tall", "fread", "flags.tsv"),
]


MODERATED = "counts.tsv --method moderated"
DOCUMENTED_CASES = [
    Case("default", MODERATED, "small", "DESeq"),
    Case("default, groups of 5", f"{MODERATED} --samples sheet.tsv", "usual"),
    Case("default", MODERATED, "cohort wide"),
    Case("default, with the report", f"{MODERATED} --report out.html", "cohort", MODERATED_RUN_PEER),
    Case("classic", "counts.tsv", "small", "the paper's algorithm in R"),
    Case("classic", "counts.tsv", "cohort"),
    Case("classic, groups of 5", "counts.tsv --samples sheet.tsv", "usual"),
    Case("classic, TMM", "counts.tsv --normalize tmm", "usual", "calcNormFactors"),
    Case("classic, from gzip", "counts.tsv.gz", "usual", "gzip -dc", "counts.tsv.gz"),
    Case("classic, from a workbook", "counts.xlsx", "usual", "read_excel", "counts.xlsx"),
    *(case for case in CASES if case.name == "a patient"),
]
COMPRESSORS = {".gz": "gzip", ".zst": "zstd", ".bz2": "bzip2", ".xz": "xz"}


@dataclass(frozen=True)
class Timing:
    seconds: list[float]
    megabytes: int = 0

    @property
    def median(self) -> float:
        return statistics.median(self.seconds)

    def __str__(self) -> str:
        return "{:,.0f} ({:,.0f} to {:,.0f})".format(
            *(1e3 * t for t in (self.median, min(self.seconds), max(self.seconds)))
        )


def save_as_workbook(counts: Path, path: Path) -> None:
    """Converts `counts` with XlsxWriter, which like Excel writes shared strings and an address in each cell."""
    header, *rows = (line.split("\t") for line in counts.read_text().splitlines())
    with xlsxwriter.Workbook(path) as workbook:
        sheet = workbook.add_worksheet()
        sheet.write_row(0, 0, header)
        for row_index, (feature, *cells) in enumerate(rows, 1):
            sheet.write_row(row_index, 0, [feature, *map(int, cells)])


@functools.cache
def prepare_inputs(iloo: Path, directory: Path, feature_count: int, sample_count: int) -> None:
    if (directory / "ready").exists():
        return
    directory.mkdir(parents=True, exist_ok=True)
    counts = directory / "counts.tsv"
    # The groups are unlabelled, so that the reference has the maximum number of factors.
    group_count = 50 if directory.name == "clinic" else 1
    size_options = (
        "--features",
        feature_count,
        "--groups",
        group_count,
        "--replicates",
        sample_count // group_count,
        "--dispersion-per",
        "feature",
    )
    run_command(iloo, "simulate", "-q", *size_options, "--truth", directory / "truth.tsv", "-o", counts)
    run_command(iloo, "-q", counts, "--method", "classic", "-o", directory / "flags.tsv")
    rows = (f"sample{j + 1}\tgroup{j % (sample_count // 5)}\n" for j in range(sample_count))
    (directory / "sheet.tsv").write_text("sample\tgroup\n" + "".join(rows))
    if directory.name == "clinic":
        run_command(iloo, "learn", "-q", counts, "-o", directory / "cohort.iloo")
        (directory / "patient.tsv").write_text(run_command("cut", "-f", "1,2", counts))
    (directory / "ready").touch()


def convert_counts(source: Path) -> None:
    """Creates the file `source` from counts.tsv in the same directory, unless it exists."""
    counts = source.with_name("counts.tsv")
    if source.exists():
        return
    if source.suffix in COMPRESSORS:
        run_command(COMPRESSORS[source.suffix], "--keep", "--quiet", counts)
    elif source.suffix == ".xlsx":
        with ProcessPoolExecutor(1) as pool:  # A child's peak RSS would include this process's growth.
            pool.submit(save_as_workbook, counts, source).result()
    else:
        run_command("Rscript", BENCHMARK_DIRECTORY / "peer_times.R", 2, "convert", counts, source.parent)


def time_interleaved(commands: list[list[str]], directory: Path, piped_input: Path | None = None) -> list[Timing]:
    runs: list[list[tuple[float, int]]] = [[] for _ in commands]
    while len(runs[0]) < 5 or (len(runs[0]) < 60 and sum(seconds for seconds, _ in runs[0]) < 1):
        for command, command_runs in zip(commands, runs, strict=True):
            command_runs.append(time_command(command, directory, piped_input))
    return [
        Timing([seconds for seconds, _ in command_runs], max(megabytes for _, megabytes in command_runs))
        for command_runs in runs
    ]


def time_command(command: list[str], directory: Path, piped_input: Path | None) -> tuple[float, int]:
    for path in directory.glob("out.*"):
        path.unlink()
    start = time.perf_counter()
    cat_process = subprocess.Popen(["cat", piped_input], stdout=subprocess.PIPE) if piped_input else None
    source, null_device = cat_process.stdout if cat_process else None, subprocess.DEVNULL
    process = subprocess.Popen(command, cwd=directory, stdin=source, stdout=null_device, stderr=null_device)
    _, status, usage = os.wait4(process.pid, 0)
    seconds = time.perf_counter() - start
    if status or (cat_process and cat_process.wait()):
        raise SystemExit(f"{command} failed")
    return seconds, usage.ru_maxrss * 1024 // 1_000_000


@functools.cache
def time_r_peer(threads: int, peer: str, source: Path, outputs: tuple[tuple[Path, int], ...]) -> Timing:
    """Times `peer` in R. The file sizes in `outputs` serve only as part of the cache key."""
    times = run_command(
        "Rscript", BENCHMARK_DIRECTORY / "peer_times.R", threads, peer, source, *(path for path, _ in outputs)
    )
    return Timing([float(seconds) for seconds in times.split()])


def time_peer(case: Case, directory: Path, threads: int) -> Timing:
    if case.peer.endswith(" -dc"):
        return time_interleaved([[*case.peer.split(), case.source]], directory)[0]
    if case.peer == "the paper's algorithm in R":
        script = ROOT / "tests/reference/leave_one_out.R"
        runs = (
            subprocess.run(["Rscript", script, directory / case.source], capture_output=True, check=True)
            for _ in range(3)
        )
        return Timing([float(run.stderr) for run in runs])
    tables = [
        path for path in sorted(directory.glob("out.*")) if path.suffix != ".html" and case.peer == READ_WRITE_PEER
    ]
    is_threaded = case.peer in (READ_WRITE_PEER, "fread", "rnbinom + fwrite")
    sized_outputs = tuple((path, path.stat().st_size) for path in tables)
    return time_r_peer(threads if is_threaded else 1, case.peer, directory / case.source, sized_outputs)


def measure_case(builds: list[Path], case: Case, directory: Path, shape: str, threads: int) -> list[str]:
    """Returns a table row that compares `builds[0]` with `builds[1]` if present, and otherwise with `case.peer`."""
    convert_counts(directory / case.source)
    arguments = case.arguments.format(*SHAPES[shape]).split()
    if arguments == ["files"]:
        arguments = sorted(str(path.relative_to(directory)) for path in (directory / "files").iterdir())
    if not {"--method", "--reference"} & {*arguments} and arguments[0] not in (
        "learn",
        "matrix",
        "depth",
        "simulate",
        "score",
    ):
        arguments += ["--method", "classic"]
    arguments += ["-q", "--threads", str(threads), *([] if "-o" in arguments else ["-o", "out.tsv"])]
    commands = [[str(build), *arguments] for build in builds]
    if case.peer == MODERATED_RUN_PEER and len(builds) == 1:
        commands.append([str(builds[0]), "counts.tsv", "-q", "--threads", str(threads), "-o", "out.tsv"])
    iloo_timing, *other_timings = time_interleaved(
        commands, directory, directory / case.source if "-" in arguments else None
    )
    peer_timing = other_timings[0] if other_timings else time_peer(case, directory, threads)
    peer = "the other build" if len(builds) > 1 else case.peer
    cells = [
        str(iloo_timing),
        f"{iloo_timing.megabytes:,}",
        peer,
        str(peer_timing),
        f"{peer_timing.median / iloo_timing.median:,.2f}",
    ]
    return [case.name + (", 1 thread" if threads == 1 else ""), "{:,} × {:,}".format(*SHAPES[shape]), *cells]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "words", nargs="*", help="run the cases whose name and shape contain all of these; '' is every case"
    )
    parser.add_argument("--iloo", type=Path, default=ROOT / "build/iloo")
    parser.add_argument("--work", type=Path, default=ROOT / "build/speed")
    parser.add_argument("--beside", type=Path, help="another build of iloo, to time in place of the peers")
    options = parser.parse_args()
    iloo = options.iloo.resolve()
    builds = [iloo, options.beside.resolve()] if options.beside else [iloo]

    print(format_markdown_table(["job", "counts", "iloo (ms)", "MB", "peer", "peer (ms)", "ratio"], []))
    for case in CASES if options.words else DOCUMENTED_CASES:
        for shape in case.shapes.split():
            if not all(word in f"{case.name} {shape}" for word in options.words):
                continue
            directory = options.work.resolve() / shape
            prepare_inputs(iloo, directory, *SHAPES[shape])
            for threads in (1, 2) if options.words and shape in case.single_thread_shapes.split() else (2,):
                print("|", " | ".join(measure_case(builds, case, directory, shape, threads)), "|", flush=True)


if __name__ == "__main__":
    main()
