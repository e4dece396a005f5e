"""Tests that each distribution of iloo runs the example analysis and writes its report outside the checkout."""

import gzip
import os
import re
import subprocess
from pathlib import Path

import pytest
from harness import (
    COUNTS,
    ENV_WITH_ILOO,
    EXAMPLE,
    ILOO,
    ROOT,
    read_output,
    require_program,
    skip_missing_tool,
    write_file,
)

BUILD_DIRECTORY = Path(ILOO).parent
COMMANDS = ([], ["learn"], ["matrix"], ["depth"], ["simulate"], ["score"])


def run_command(*command, **options):
    return subprocess.run(command, stdout=subprocess.PIPE, text=True, check=True, **options).stdout


def check_example_analysis(program, data_directory):
    write_file("counts.tsv.gz", gzip.compress((data_directory / "counts.tsv").read_bytes()))
    options = ["--format", "all"]
    outputs = ["--report", "r.html", "-o", "all.gz"]
    run_command(program, "counts.tsv.gz", "--samples", data_directory / "samples.csv", *options, *outputs, env={})
    assert gzip.decompress(Path("all.gz").read_bytes()).decode() == read_output(*EXAMPLE, *options)
    assert "SIM00160" in Path("r.html").read_text()


def check_prefix(prefix):
    check_example_analysis(prefix / "bin/iloo", prefix / "share/doc/iloo/data")
    assert (prefix / "share/bash-completion/completions/iloo").exists()
    man_page = (prefix / "share/man/man1/iloo.1").read_text().replace("\\-", "-")
    for command in COMMANDS:
        for option in re.findall(r"^ +(?:-., *)?(--[a-z-]+)", read_output(*command, "--help"), re.MULTILINE):
            assert re.search(rf"^\.B .*{option}\b", man_page, re.MULTILINE), option


def check_in_memory_example(prefix):
    """The example's report and cohort file come from the installed library, and the program must accept the latter."""
    source = prefix / "share/doc/iloo/docs/examples/in_memory"
    run_command("cmake", "-S", source, "-B", "in_memory", f"-DCMAKE_PREFIX_PATH={prefix}")
    run_command("cmake", "--build", "in_memory")
    assert run_command("in_memory/in_memory").count("mislabelled: ") == 2
    assert "look swapped" in Path("report.html").read_text()
    read_output("simulate", "--replicates", 2, "--features", 3000, "--truth", "truth.tsv", "-o", "patients.tsv")
    assert read_output("patients.tsv", "--reference", "cohort.iloo").startswith("feature\t")
    # A binding links the whole library into a shared object, which needs position-independent code.
    (archive,) = prefix.glob("lib*/**/libiloo.a")
    flags = ("-shared", "-fopenmp", "-Wl,--no-undefined,--whole-archive", archive, "-Wl,--no-whole-archive")
    run_command(os.environ.get("CXX", "c++"), *flags, "-o", "binding.so")


def check_library(prefix):
    run_command(
        "cmake", "-S", prefix / "share/doc/iloo/docs/examples/library", "-B", "app", f"-DCMAKE_PREFIX_PATH={prefix}"
    )
    run_command("cmake", "--build", "app")
    lines = run_command("app/find_outliers").splitlines()
    assert lines[:8] == [f"sample{j + 1} ok" for j in range(8)]
    read_output("simulate", "--replicates", 8, "--features", 2000, "--truth", "truth.tsv")
    injected = {tuple(line.split()) for line in Path("truth.tsv").read_text().splitlines()[1:]}
    edits = {(feature, sample): (int(old), int(new)) for feature, sample, old, _, new in map(str.split, lines[8:])}
    assert sum(edits[cell][1] < edits[cell][0] for cell in injected & edits.keys()) > 0.8 * len(injected)


@pytest.fixture(scope="module", autouse=True)
def build_all_targets():
    run_command("cmake", "--build", BUILD_DIRECTORY)


def build_package(generator, pattern):
    if not (BUILD_DIRECTORY / "portable/iloo").exists():
        skip_missing_tool("a static C library and zlib")
    run_command("cpack", "--config", BUILD_DIRECTORY / "CPackConfig.cmake", "-G", generator, "-B", Path.cwd())
    (package,) = Path().glob(pattern)
    return package


def test_installed_program_and_library_run():
    run_command("cmake", "--install", BUILD_DIRECTORY, "--prefix", Path("prefix").absolute())
    check_prefix(Path("prefix").absolute())
    check_library(Path("prefix").absolute())
    check_in_memory_example(Path("prefix").absolute())


def test_deb_package_runs():
    require_program("dpkg-shlibdeps")
    package = build_package("DEB", "iloo_*.deb")
    assert "libisal2" in run_command("dpkg-deb", "--field", package, "Depends")
    run_command("dpkg-deb", "--extract", package, "root")
    check_prefix(Path("root/usr").absolute())
    check_library(Path("root/usr").absolute())


def test_static_tarball_runs():
    run_command("tar", "xf", build_package("TGZ", "iloo-*.tar.gz"))
    (prefix,) = (path.absolute() for path in Path().glob("iloo-*") if path.is_dir())
    assert "statically linked" in run_command(require_program("file"), prefix / "bin/iloo")
    check_prefix(prefix)
    archive = gzip.compress(COUNTS.read_bytes())
    for content, status in (archive + gzip.compress(b"\n"), 0), (archive[:-3], 1), (archive[:-8] + bytes(8), 1):
        assert subprocess.run([prefix / "bin/iloo", "-q", "-o", "/dev/null"], input=content).returncode == status


@pytest.mark.skipif(not os.environ.get("ILOO_TEST_CLONE"), reason="it builds everything again: set ILOO_TEST_CLONE=1")
def test_fresh_clone_builds_and_runs():
    run_command("git", "clone", "--quiet", ROOT.as_uri(), "clone")
    environment = {"ILOO_BUILD": "build", "CCACHE_BASEDIR": str(Path("clone").absolute())}
    assert "SIM" in run_command("clone/cmake/quickstart", "run", env=os.environ | environment)
    check_example_analysis(Path("clone/build/iloo").absolute(), Path("clone/data").absolute())


@pytest.mark.parametrize(
    "line, expected",
    [("--no-f", "--no-factors"), ("x --method ", "classic moderated"), ("sim", "simulate"),
     ("simulate --rep", "--replicates"), ("x --normalize m", "median-ratio"), ("x --samples ", "")],
)  # fmt: skip
def test_bash_completion_lists_expected_words(line, expected):
    script = 'source "$0"; COMP_WORDS=("$@"); COMP_CWORD=$(($# - 1)); _iloo iloo "${@: -1}" "${@: -2:1}"; echo ${COMPREPLY[@]}'  # noqa: E501
    words = run_command(
        "bash", "-c", script, ROOT / "cmake/completion.bash", "iloo", *line.split(" "), env=ENV_WITH_ILOO
    )
    assert words.split() == expected.split()
