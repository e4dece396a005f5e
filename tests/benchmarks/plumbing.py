"""What each piece of hand-written plumbing saves of a whole job, against a library's version of it in plain/.

It builds a copy of the sources once for each piece, with that piece replaced.
A piece that saves under a tenth should go.
"""

import argparse
import shutil
import subprocess
from pathlib import Path

from speed import SHAPES, convert_counts, prepare_inputs, time_interleaved
from tools import BENCHMARK_DIRECTORY, ROOT, format_markdown_table, run_command

# Each source file, what replaces it, and the jobs in which it matters most. A "busy" job shares its cores with another.
PIECES = {
    "cli/process/openmp_spin.cpp": ("libgomp's default", [("idle", "counts.tsv"), ("busy", "counts.tsv")]),
    "stats/order_statistics.cpp": ("std::nth_element", [("idle", "counts.tsv --method classic --normalize tmm")]),
    "input/text/scan_decimal.hpp": ("fast_float", [("idle", "fractions.tsv --method classic")]),
    "output/text/format_counts.cpp": ("fmt", [("idle", "matrix counts.tsv")]),
}


def build_variant(piece: str | None, copy: Path) -> Path:
    """Builds `copy` with `piece` replaced, and returns a program that later builds do not overwrite."""
    for source in PIECES:
        version = BENCHMARK_DIRECTORY / "plain" / Path(source).name if source == piece else ROOT / "src" / source
        if version.read_bytes() != (copy / "src" / source).read_bytes():
            shutil.copyfile(version, copy / "src" / source)
    run_command("cmake", "--build", copy / "build", "--target", "iloo", "--parallel", 2)
    return Path(shutil.copy(copy / "build/iloo", copy / f"iloo_{Path(piece or 'original').stem}"))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--work", type=Path, default=ROOT / "build/speed")
    work = parser.parse_args().work.resolve()
    copy = work / "plumbing"
    shutil.rmtree(copy, ignore_errors=True)
    shutil.copytree(ROOT, copy, ignore=shutil.ignore_patterns("build*", ".*", "node_modules"))
    run_command("cmake", "-S", copy, "-B", copy / "build", "-DILOO_TESTS=OFF")
    original = build_variant(None, copy)
    inputs = work / "usual"
    prepare_inputs(original, inputs, *SHAPES["usual"])
    convert_counts(inputs / "fractions.tsv")

    rows = []
    for piece, (library, jobs) in PIECES.items():
        programs = original, build_variant(piece, copy)
        for load, arguments in jobs:
            commands = [[str(program), *arguments.split(), "--threads", "2", "-o", "out.tsv"] for program in programs]
            with subprocess.Popen(["yes" if load == "busy" else "true"], stdout=subprocess.DEVNULL) as competitor:
                try:
                    with_piece, without_piece = (timing.median for timing in time_interleaved(commands, inputs))
                finally:
                    competitor.kill()
            times = f"{with_piece * 1e3:.1f}", f"{without_piece * 1e3:.1f}", f"{1 - with_piece / without_piece:.0%}"
            rows.append([f"`{piece}`", library, f"`{arguments}`", load, *times])
    print(format_markdown_table(["piece", "against", "job", "cores", "own (ms)", "library (ms)", "saves"], rows))


if __name__ == "__main__":
    main()
