"""Tests that MultiQC parses the --multiqc table."""

import json
import subprocess
from pathlib import Path

from harness import EXAMPLE, draw_counts, format_table, parse_records, read_output, require_program, write_file
from report_page import write_injection_study


def test_multiqc_parses_the_table_and_keeps_names_as_text():
    def run_multiqc(*arguments):
        read_output(*arguments, "--multiqc", "iloo_mqc.tsv", "--sample-summary", "samples.tsv")
        command = [require_program("multiqc"), "iloo_mqc.tsv", "--force", "--quiet", "--module", "custom_content"]
        subprocess.run([*command, "--cl-config", "no_version_check: true"], check=True)
        return json.loads(Path("multiqc_data/multiqc_data.json").read_text())["report_saved_raw_data"].popitem()[1]

    parsed_rows = run_multiqc(*EXAMPLE)
    for row in parse_records(Path("samples.tsv")):
        actual = parsed_rows[row["sample"]]
        assert (actual["outliers"], actual["suspect"]) == (
            int(row["outliers"]),
            "yes" if row["suspect"] == "1" else "no",
        )
        assert actual["verdict"] == row["verdict"]
    assert len(run_multiqc(*write_injection_study())) == 5
    assert "<img src=x" not in Path("multiqc_report.html").read_text()
    names = ["1", "01", "1e3", "1_0", "nan", "Inf"]
    write_file(
        "numbers.tsv", format_table([["gene", *names], *([f"g{i}", *row] for i, row in enumerate(draw_counts(50, 6)))])
    )
    write_file("sheet.tsv", format_table([("sample", "group"), *((name, "007") for name in names)]))
    assert set(run_multiqc("numbers.tsv", "--samples", "sheet.tsv")) == set(names)
    assert ">007<" in Path("multiqc_report.html").read_text()
