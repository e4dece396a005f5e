"""Reruns the two simulation studies of George et al. (2015), with edgeR and DESeq2.

Prints Markdown tables and plots them. edgeR and DESeq2 are slow, so they run on the first --peer-runs data sets only.
Their calls are cached in the --work directory.
"""

import argparse
import hashlib
import math
import os
import random
import statistics
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from tools import BENCHMARK_DIRECTORY, ROOT, format_markdown_table, parse_records, run_command

SAMPLE_COUNTS = (5, 10, 15, 20, 30, 40)
METRICS = {"total_accuracy": "all", "outlier_accuracy": "with an outlier", "non_outlier_accuracy": "without"}
ILOO_METHODS = {
    "classic, TMM": ("--method", "classic", "--normalize", "tmm"),
    "classic, median-ratio": ("--method", "classic", "--normalize", "median-ratio"),
    "moderated": ("--method", "moderated"),
}
PEERS = {"edgeR-robust": "edger", "DESeq2 Cook's": "deseq2"}

# These are the means of Table 2 of the paper, with one row per metric and one column per entry of `SAMPLE_COUNTS`.
PUBLISHED = {
    "classic, TMM": (
        (0.9260, 0.9756, 0.9797, 0.9867, 0.9899, 0.9885),
        (0.7801, 0.9703, 0.9774, 0.9862, 0.9898, 0.9887),
        (0.9422, 0.9762, 0.9799, 0.9867, 0.9899, 0.9884),
    ),
    "edgeR-robust": (
        (0.9118, 0.9244, 0.9371, 0.9486, 0.9512, 0.9515),
        (0.1256, 0.2440, 0.3743, 0.4954, 0.5770, 0.6753),
        (0.9991, 0.9999, 0.9997, 0.9989, 0.9927, 0.9822),
    ),
}

Scores = dict[str, float]
Results = dict[str, dict[int, list[Scores]]]  # Keyed by method, then sample count; each list is in seed order.


def compute_peer_flags(peer: str, counts: Path, work_directory: Path) -> Path:
    key = hashlib.sha256(counts.read_bytes() + (BENCHMARK_DIRECTORY / "peer_calls.R").read_bytes()).hexdigest()[:16]
    flags = work_directory / f"{peer}.{key}.tsv"
    if not flags.exists():
        temporary_file = flags.with_suffix(".partial")
        (work_directory / f"{peer}.version").write_text(
            run_command("Rscript", BENCHMARK_DIRECTORY / "peer_calls.R", peer, counts, temporary_file)
        )
        temporary_file.rename(flags)
    return flags


def score_data_set(options: argparse.Namespace, sample_count: int, seed: int) -> dict[str, Scores]:
    with tempfile.TemporaryDirectory() as directory:
        counts, truth, flags = (Path(directory) / name for name in ("counts.tsv", "truth.tsv", "flags.tsv"))
        run_command(
            options.iloo, "simulate", "-q", "--replicates", sample_count, "--seed", seed, "--truth", truth, "-o", counts
        )

        def score_calls(calls: Path) -> Scores:
            rows = parse_records(run_command(options.iloo, "score", "--truth", truth, calls))
            return {row["metric"]: float(row["value"]) for row in rows if row["metric"] in METRICS}

        scores = {}
        for method, arguments in ILOO_METHODS.items():
            run_command(options.iloo, "-q", counts, *arguments, "-o", flags)
            scores[method] = score_calls(flags)
        if seed <= options.peer_runs:
            scores |= {
                name: score_calls(compute_peer_flags(peer, counts, options.work)) for name, peer in PEERS.items()
            }
        return scores


def run_studies(options: argparse.Namespace) -> Results:
    jobs = [(sample_count, seed) for seed in range(1, options.runs + 1) for sample_count in SAMPLE_COUNTS]
    results: Results = {}
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        for (sample_count, _), scores in zip(
            jobs, pool.map(lambda job: score_data_set(options, *job), jobs), strict=True
        ):
            for method, score in scores.items():
                results.setdefault(method, {}).setdefault(sample_count, []).append(score)
    return results


def score_draw(options: argparse.Namespace, sample_count: int, draw: int) -> Scores:
    """Returns the classic method's mean scores on the same data sets, with size factors redrawn from seed `draw`."""
    generator = random.Random(draw)
    rows = []
    with tempfile.TemporaryDirectory() as directory:
        counts, truth, flags, size_factor_file = (
            Path(directory) / name for name in ("counts", "truth", "flags", "scales")
        )
        size_factor_file.write_text("".join(f"{math.exp(generator.uniform(4, 6))}\n" for _ in range(sample_count)))
        for seed in range(1, options.runs + 1):
            simulation_options = ("--replicates", sample_count, "--seed", seed, "--scales", size_factor_file)
            run_command(options.iloo, "simulate", "-q", *simulation_options, "--truth", truth, "-o", counts)
            run_command(options.iloo, "-q", counts, *ILOO_METHODS["classic, TMM"], "-o", flags)
            rows += parse_records(run_command(options.iloo, "score", "--truth", truth, flags))
    return {m: statistics.mean(float(row["value"]) for row in rows if row["metric"] == m) for m in METRICS}


def format_draw_table(options: argparse.Namespace) -> str:
    sample_counts = SAMPLE_COUNTS[:2]
    scores = [
        [score_draw(options, sample_count, draw) for draw in range(options.draws)] for sample_count in sample_counts
    ]
    rows = []
    for metric, feature_label in METRICS.items():
        means = [[score[metric] for score in draws] for draws in scores]
        rows.append([feature_label, *(f"{statistics.median(m):.3f} ({min(m):.3f} to {max(m):.3f})" for m in means)])
    return format_markdown_table(["features", *(f"n = {sample_count}" for sample_count in sample_counts)], rows)


def get_metric_values(results: Results, method: str, metric: str, sample_count: int, run_count: int) -> list[float]:
    return [score[metric] for score in results[method][sample_count][:run_count]]


def format_accuracy_table(results: Results, methods: list[str], run_count: int) -> str:
    """Returns a Markdown table of `methods` over `run_count` data sets, with the published means of `methods[0]`."""
    rows = []
    for index, (metric, feature_label) in enumerate(METRICS.items()):
        for method in methods:
            if method == methods[0]:
                rows.append(
                    [feature_label, f"{method}, published", *(f"{mean:.4f}" for mean in PUBLISHED[method][index])]
                )
            metric_values = [
                get_metric_values(results, method, metric, sample_count, run_count) for sample_count in SAMPLE_COUNTS
            ]
            cells = [
                f"{statistics.mean(s):.4f} ({statistics.stdev(s) if len(s) > 1 else 0:.3f})" for s in metric_values
            ]
            rows.append([feature_label, method, *cells])
    return format_markdown_table(
        ["features", "method", *(f"n = {sample_count}" for sample_count in SAMPLE_COUNTS)], rows
    )


def plot_results(results: Results, options: argparse.Namespace) -> None:
    from matplotlib.figure import Figure

    colours = ("#0072B2", "#56B4E9", "#009E73", "#D55E00", "#CC79A7")
    figure = Figure(figsize=(11, 3.9), layout="constrained")
    for index, (metric, feature_label) in enumerate(METRICS.items()):
        axes = figure.add_subplot(
            1, 3, index + 1, title=f"Features: {feature_label}", xlabel="replicates", xticks=SAMPLE_COUNTS
        )
        for method, colour, marker in zip([*ILOO_METHODS, *PEERS], colours, "osD^v", strict=False):
            if method not in results:
                continue
            means = [
                statistics.mean(get_metric_values(results, method, metric, sample_count, options.runs))
                for sample_count in SAMPLE_COUNTS
            ]
            axes.plot(SAMPLE_COUNTS, means, color=colour, marker=marker, markersize=4, label=method)
            if method in PUBLISHED:
                axes.plot(SAMPLE_COUNTS, PUBLISHED[method][index], ":", color=colour, label=f"{method}, published")
    figure.axes[0].set_ylabel("share of features called correctly")
    figure.axes[1].legend(fontsize=8, frameon=False)
    figure.savefig(options.plot, dpi=110)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--iloo", type=Path, default=ROOT / "build/iloo")
    parser.add_argument("--work", type=Path, default=ROOT / "build/paper")
    parser.add_argument("--runs", type=int, default=100, help="number of data sets per sample count")
    parser.add_argument("--draws", type=int, default=10, help="number of additional draws of the size factors")
    parser.add_argument("--peer-runs", type=int, default=5, help="number of data sets for edgeR and DESeq2")
    parser.add_argument("--plot", type=Path, default=ROOT / "build/accuracy.png")
    options = parser.parse_args()
    options.work.mkdir(parents=True, exist_ok=True)

    results = run_studies(options)
    print(f"{run_command(options.iloo, '--version').strip()}, on {options.runs} data sets a size:\n")
    print(format_accuracy_table(results, list(ILOO_METHODS), options.runs))
    if options.peer_runs > 0:
        versions = " and ".join((options.work / f"{peer}.version").read_text() for peer in PEERS.values())
        print(f"\n{versions}, and iloo, on the first {options.peer_runs} of them:\n")
        print(format_accuracy_table(results, [*PEERS, *ILOO_METHODS], options.peer_runs))
    if options.draws > 0:
        print(f"\nclassic, TMM, under {options.draws} other draws of the scales: the median, and the range\n")
        print(format_draw_table(options))
    plot_results(results, options)


if __name__ == "__main__":
    main()
