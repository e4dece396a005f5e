"""Tests the standard streams, exit codes, help text and independence of the thread count."""

import gzip
import os
import pty
import subprocess
import time
from pathlib import Path

import pytest
from harness import (
    CLASSIC,
    COUNTS,
    EXAMPLE,
    ILOO,
    draw_counts,
    format_table,
    read_log,
    read_output,
    run_expecting_error,
    run_iloo,
    write_file,
    write_matrix,
)


def test_prints_help_and_version():
    assert "doi:10.1371/journal.pone.0125224" in read_output("--help")
    assert read_output("--version").startswith("iloo 0.")
    for command in [], ["matrix"], ["depth"], ["simulate"], ["score"]:
        assert "Example" in read_output(*command, "--help")


@pytest.mark.parametrize(
    "options",
    [
        "--nonsense", "--format table", "--threads 0", "--threads -1", "--threads 2x", "--min-samples 2",
        "--group diet", "--subset", "--replace na", "--depth 0", "--depth nan", "--header --no-header", "- -",
        "--output", "--covariates age",
    ],
)  # fmt: skip
def test_invalid_usage_exits_with_status_2(options):
    run_expecting_error(COUNTS, *options.split(), status=2)


def test_invalid_data_is_rejected():
    assert "absent.tsv: cannot open it" in run_expecting_error("absent.tsv", "-o", "out.tsv")
    assert "directory" in run_expecting_error(".", "-o", "out.tsv")
    assert "every count is zero" in run_expecting_error(write_matrix([[0] * 5] * 3), "-o", "out.tsv")
    assert "--method moderated" in run_expecting_error(write_matrix([[1, 2, 3, 4]]), *CLASSIC, "-o", "out.tsv")
    assert "sample 's1'" in run_expecting_error(write_matrix([[1, 0, 3, 4, 5]]), *CLASSIC, "--normalize", "tmm")


def test_all_input_and_output_channels_give_identical_results():
    expected = read_output(COUNTS)
    data = COUNTS.read_bytes()
    assert read_output("-", stdin=data) == read_output(stdin=gzip.compress(data)) == expected
    assert read_output(COUNTS, "-o", "/dev/stdout") == expected
    assert read_output(COUNTS, "-o", "/dev/null", "--cleaned", "/dev/null") == ""
    read_output(COUNTS, "-o", "out.tsv.gz")
    assert gzip.decompress(Path("out.tsv.gz").read_bytes()).decode() == expected
    script = f'mkfifo out; cat out & "$0" -q <(cat "{COUNTS}") -o out; wait'
    assert subprocess.run(["bash", "-c", script, ILOO], capture_output=True, text=True).stdout == expected


def test_quiet_logs_only_warnings():
    assert "outliers" in read_log(*EXAMPLE)
    assert read_log(*EXAMPLE, "-q", "--exclude", "control_3,treated_2,treated_6") == ""
    assert [line.split()[1] for line in read_log(*EXAMPLE, "-q").splitlines()] == ["warning:"] * 2


@pytest.mark.parametrize(
    "options", ["--method classic --normalize tmm", "--method classic --normalize median-ratio", ""]
)
def test_output_is_independent_of_thread_count_and_locale(options):
    counts = write_matrix(draw_counts(5000, 30, outlier_fraction=0.002))
    auxiliary_outputs = {"--cleaned": "a.gz", "--feature-summary": "b", "--sample-summary": "c", "--weights": "d"}
    results = set()
    for threads, locale in (1, "C"), (2, "de_DE.UTF-8"), (7, "C.UTF-8"):
        arguments = (
            counts,
            *options.split(),
            "--format",
            "all",
            "--threads",
            threads,
            *sum(auxiliary_outputs.items(), ()),
        )
        main_output = read_output(*arguments, env=os.environ | {"LC_ALL": locale})
        results.add((main_output, *(Path(name).read_bytes() for name in auxiliary_outputs.values())))
    assert len(results) == 1


def test_report_is_independent_of_thread_count():
    counts = write_matrix(draw_counts(1200, 40, outlier_fraction=0.002))
    pages = {
        read_output(counts, "--report", "-", "-o", "/dev/null", env=os.environ | {"OMP_NUM_THREADS": thread_count})
        for thread_count in "12"
    }
    assert len(pages) == 1


def test_prints_help_if_stdin_is_terminal():
    _, pty_slave = pty.openpty()
    result = subprocess.run([ILOO], stdin=pty_slave, capture_output=True, timeout=60)
    assert result.returncode == 2 and b"--samples" in result.stderr


def test_prints_progress_each_second_only_on_terminal():
    pty_master, pty_slave = pty.openpty()
    processes = [
        subprocess.Popen([ILOO, "-o", "/dev/null"], stdin=subprocess.PIPE, stderr=stderr)
        for stderr in (pty_slave, subprocess.PIPE)
    ]
    assert b"method: moderated" in os.read(pty_master, 100)
    assert b"reading (1 s)" in os.read(pty_master, 100)
    time.sleep(0.2)
    processes[0].communicate(COUNTS.read_bytes())
    assert b"reading (1 s)" not in processes[1].communicate(COUNTS.read_bytes())[1]


def test_stdout_contains_only_data():
    assert run_iloo(*EXAMPLE).stdout.count(b"\n") == 2001


@pytest.mark.parametrize("name", ["[x]", "[a,b]", "[]", "[[x]]", "{}", "%%", "++"])
def test_bracketed_argument_is_not_parsed_as_list(name):
    counts = write_file(name, f"gene\ta\t{name}\tb\ng\t1\t2\t3\n")
    assert read_output("matrix", counts) == Path(name).read_text()
    if "," not in name:
        assert read_output("matrix", counts, "--exclude", name) == "gene\ta\tb\ng\t1\t3\n"
    assert read_output("matrix", write_file("one.tsv", "gene\ta\ng\t1\n"), "-o", name) == ""
    assert Path(name).read_text() == "gene\ta\ng\t1\n"


@pytest.mark.parametrize("method", ["classic", "moderated"])
def test_log_length_is_bounded_with_many_groups(method):
    group_size = 5 if method == "classic" else 1
    counts = write_matrix(draw_counts(20, 1000 * group_size))
    sheet = write_file(
        "sheet.tsv", format_table([("sample", "group"), *((f"s{j}", j % 1000) for j in range(1000 * group_size))])
    )
    log_text = read_log(counts, "--no-transpose", "--samples", sheet, "--method", method, "-o", "out.tsv")
    assert log_text.count("\n") < 30 and len(log_text) < 4000
