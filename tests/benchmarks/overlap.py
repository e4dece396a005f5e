"""Repeats the paper's comparison on real data: features by outlier count, and the overlap with edgeR-robust.

All the samples of the matrix are treated as one group.
"""

import argparse
import tempfile
from collections import Counter
from pathlib import Path

from tools import BENCHMARK_DIRECTORY, ROOT, format_markdown_table, run_command


def parse_flagged_samples(flags: str) -> list[frozenset[int]]:
    """Returns the indices of the flagged samples for each row of the table `flags`."""
    rows = (line.split("\t")[1:] for line in flags.splitlines()[1:])
    return [frozenset(j for j, flag in enumerate(row) if flag == "1") for row in rows]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("counts", type=Path, help="any matrix that iloo reads, with no missing count")
    parser.add_argument("--normalize", default="tmm")
    parser.add_argument("--iloo", type=Path, default=ROOT / "build/iloo")
    options = parser.parse_args()

    with tempfile.TemporaryDirectory() as directory:
        matrix, peer_flags = Path(directory) / "counts.tsv", Path(directory) / "flags.tsv"
        run_command(options.iloo, "matrix", "-q", options.counts, "-o", matrix)
        iloo_calls = parse_flagged_samples(
            run_command(
                options.iloo, "-q", matrix, "--method", "classic", "--normalize", options.normalize, "--min-samples", 3
            )
        )
        version = run_command("Rscript", BENCHMARK_DIRECTORY / "peer_calls.R", "edger", matrix, peer_flags)
        edger_calls = parse_flagged_samples(peer_flags.read_text())

    histograms = [Counter(map(len, calls)) for calls in (iloo_calls, edger_calls)]
    rows = [
        [outlier_count, *(f"{histogram[outlier_count]:,}" for histogram in histograms)]
        for outlier_count in sorted(histograms[0] | histograms[1])
    ]
    print(format_markdown_table(["outliers in the feature", "iloo", f"edgeR-robust ({version})"], rows), end="\n\n")

    pairs = list(zip(iloo_calls, edger_calls, strict=True))
    category_counts = Counter((bool(a), bool(b)) for a, b in pairs)
    names = {(True, True): "both", (True, False): "iloo only", (False, True): "edgeR only", (False, False): "neither"}
    print(
        format_markdown_table(
            ["flagged by", "features"], [[name, f"{category_counts[category]:,}"] for category, name in names.items()]
        )
    )
    agreement_fraction = sum(bool(a) == bool(b) for a, b in pairs) / len(pairs)
    identical_fraction = sum(a == b for a, b in pairs) / len(pairs)
    print(
        f"\nFeatures flagged by both or by neither: {agreement_fraction:.2%}. "
        f"With the very same flags: {identical_fraction:.2%}."
    )


if __name__ == "__main__":
    main()
