"""Writes the example studies, which README.md describes."""

import datetime
import math
import random
from pathlib import Path

import xlsxwriter

FEATURES = 2000
GROUPS = {f"{group}_{i}": group for group in ("control", "treated") for i in range(1, 9)}
CONTAMINATED = "treated_6"
SWAPPED = {"control_3": "treated_2", "treated_2": "control_3"}


def poisson(rng: random.Random, mean: float) -> int:
    if mean > 500:
        return round(rng.gauss(mean, math.sqrt(mean)))
    count, time = 0, rng.expovariate(1)
    while time < mean:
        count, time = count + 1, time + rng.expovariate(1)
    return count


def negative_binomial(rng: random.Random, mean: float, dispersion: float) -> int:
    return poisson(rng, rng.gammavariate(1 / dispersion, mean * dispersion))


def write_two_groups() -> None:
    rng = random.Random(2015)
    scales = {sample: math.exp(rng.uniform(-0.12, 0.12)) for sample in GROUPS}
    counts = ["\t".join(["gene_id", "gene_name", *GROUPS])]
    truth = ["feature\tsample"]
    for number in range(1, FEATURES + 1):
        feature = f"SIM{number:05d}"
        is_planted = number % 160 == 0
        mean = rng.uniform(200, 2000) if is_planted else rng.lognormvariate(5, 1.6)
        dispersion = (0.03 + 0.5 / mean) * rng.lognormvariate(0, 0.4)
        effect = {"control": 1, "treated": rng.lognormvariate(0, 1) if rng.random() < 0.1 else 1}
        means = {sample: mean * scales[sample] * effect[group] for sample, group in GROUPS.items()}
        if is_planted:
            sample = rng.choice([sample for sample in GROUPS if sample != CONTAMINATED])
            means[sample] *= rng.uniform(6, 12) if number % 480 else 0.03
            truth.append(f"{feature}\t{SWAPPED.get(sample, sample)}")
        elif rng.random() < 0.15:
            means[CONTAMINATED] *= rng.uniform(2, 4.5)
        drawn = {sample: negative_binomial(rng, m, dispersion) for sample, m in means.items()}
        row = [drawn[SWAPPED.get(sample, sample)] for sample in GROUPS]
        name = "".join(rng.choices("ABCDFGHKLMNPRST", k=3)).capitalize() + str(rng.randint(1, 19))
        counts.append("\t".join([feature, name, *map(str, row)]))

    sheet = ["sample,group", *(f"{sample},{group}" for sample, group in GROUPS.items())]
    for name, lines in ("counts.tsv", counts), ("samples.csv", sheet), ("planted.tsv", truth):
        (Path(__file__).parent / name).write_text("\n".join(lines) + "\n")


def write_pairs() -> None:
    rng = random.Random(2016)
    donors = [f"D{i}" for i in range(1, 6)]
    samples = [(f"{donor}_{treatment}", donor, treatment) for donor in donors for treatment in ("control", "drug")]
    scales = [math.exp(rng.uniform(-0.4, 0.4)) for _ in samples]
    with xlsxwriter.Workbook(Path(__file__).parent / "paired.xlsx") as book:
        book.set_properties({"created": datetime.datetime(2015, 1, 1)})  # so that the bytes do not change
        counts, sheet = book.add_worksheet("counts"), book.add_worksheet("samples")
        for number, cells in enumerate([("sample", "donor", "treatment"), *samples]):
            sheet.write_row(number, 0, cells)
        counts.write_row(0, 0, ["gene_id", *(name for name, _, _ in samples)])
        for number in range(1, FEATURES + 1):
            is_planted = number % 200 == 0
            mean = rng.uniform(200, 2000) if is_planted else rng.lognormvariate(5, 1.6)
            own = {donor: rng.lognormvariate(0, 0.4) for donor in donors}
            effect = {"control": 1, "drug": rng.lognormvariate(0, 1) if rng.random() < 0.1 else 1}
            means = [mean * scale * own[d] * effect[t] for scale, (_, d, t) in zip(scales, samples, strict=True)]
            if is_planted:
                means[number // 200 - 1] *= rng.uniform(8, 16)
            dispersion = (0.02 + 0.5 / mean) * rng.lognormvariate(0, 0.4)
            counts.write_row(number, 0, [f"SIM{number:05d}", *(negative_binomial(rng, m, dispersion) for m in means)])


if __name__ == "__main__":
    write_two_groups()
    write_pairs()
