"""Tests that every failure gives a nonzero exit code and leaves no partial file at an output path."""

import contextlib
import ctypes
import io
import os
import resource
import signal
import struct
import subprocess
from pathlib import Path

import pytest
from harness import (
    COUNTS,
    ILOO,
    IS_SANITIZED,
    parse_records,
    read_output,
    run_expecting_error,
    run_iloo,
    wait_until,
    write_file,
)

skip_if_sanitized = pytest.mark.skipif(IS_SANITIZED, reason="sanitizers reserve terabytes of address space")


def make_limit_options(resource_id, value):
    return {"preexec_fn": lambda: resource.setrlimit(resource_id, (value, value))}


def start_iloo(*arguments, **options):
    pipes = {name: subprocess.PIPE for name in ("stdin", "stdout", "stderr")}
    return subprocess.Popen([ILOO, *map(str, arguments)], **pipes, **options)


def list_temporary_files():
    return list(Path().glob(".iloo-*"))


@pytest.mark.parametrize("signal_number", [signal.SIGTERM, signal.SIGINT, signal.SIGKILL])
def test_signal_during_write_preserves_existing_output(signal_number):
    write_file("cleaned.tsv", "before")
    process = start_iloo(COUNTS, "--format", "all", "--cleaned", "cleaned.tsv")  # It blocks on its unread stdout.
    wait_until(lambda: any(path.stat().st_size > 0 for path in list_temporary_files()))
    process.send_signal(signal_number)
    assert process.wait() == -signal_number
    assert Path("cleaned.tsv").read_text() == "before"
    assert len(list_temporary_files()) == (1 if signal_number == signal.SIGKILL else 0)


def test_full_device_is_reported():
    assert "No space left" in run_expecting_error(COUNTS, "-o", "/dev/full", "--cleaned", "cleaned.tsv")
    with open("/dev/full", "wb") as full_device:
        assert subprocess.run([ILOO, COUNTS], stdout=full_device, stderr=subprocess.DEVNULL).returncode == 1


def test_full_file_system_preserves_existing_output():
    os.mkdir("small")
    script = 'mount -t tmpfs -o size=64k none small || exit 77; echo before > small/out; "$@"; echo $?; ls -A small; cat small/out'  # noqa: E501
    command = ["unshare", "-rm", "sh", "-c", script, "sh", ILOO, COUNTS, "--format", "all", "-o", "small/out"]
    result = subprocess.run(command, capture_output=True, text=True)
    if result.returncode != 0:
        pytest.skip("this user may not mount a file system")
    assert result.stdout.split() == ["1", "out", "before"] and "No space left" in result.stderr


def test_file_size_limit_preserves_existing_output():
    write_file("out.tsv", "before")
    assert "too large" in run_expecting_error(
        COUNTS, "-o", "out.tsv", **make_limit_options(resource.RLIMIT_FSIZE, 10_000)
    )
    assert Path("out.tsv").read_text() == "before"


def test_broken_pipe_exits_silently_and_completes_other_outputs():
    process = start_iloo(COUNTS, "-q", "--format", "all", "--sample-summary", "samples.tsv")
    process.stdout.readline()
    process.stdout.close()
    assert (process.stderr.read(), process.wait()) == (b"", -signal.SIGPIPE)
    assert os.listdir() == ["samples.tsv"] and Path("samples.tsv").read_text().count("\n") == 17


@skip_if_sanitized
def test_out_of_memory_is_reported():
    write_file("wide.tsv", "id" + "".join(f"\ts{j}" for j in range(1000)) + "\n" + ("g" + "\t1" * 1000 + "\n") * 25_000)
    assert "out of memory" in run_expecting_error(
        "wide.tsv", "-o", "out.tsv", **make_limit_options(resource.RLIMIT_AS, 80 << 20)
    )


@skip_if_sanitized
def test_depth_streams_matrix_larger_than_memory_limit():
    rows = ["".join(f"\t{(i + 1) * (j % 3 + 1)}" for j in range(999)) for i in range(3)]
    text = "id" + "".join(f"\ts{j}" for j in range(999)) + "\n" + "".join(f"g{row}\n" for row in rows) * 15_000
    limited_options = {"stdin": text.encode()} | make_limit_options(resource.RLIMIT_AS, 170 << 20)
    assert "out of memory" in run_expecting_error("matrix", "-t1", "-o", "out.tsv", **limited_options)
    for normalize, factor in ("none", 1), ("tmm", 1), ("median-ratio", 6 ** (-1 / 3)):
        first_row, second_row, *_ = parse_records(
            read_output("depth", "-t1", "--normalize", normalize, **limited_options)
        )
        assert (first_row["library_size"], second_row["library_size"]) == ("90000", "180000")
        assert float(first_row["factor"]) == pytest.approx(factor)
    assert "set TMPDIR" in run_expecting_error(
        "depth", "--normalize", "tmm", stdin=text.encode(), env={"TMPDIR": "absent"}
    )


def test_input_truncated_during_read_is_detected():
    row = "g" + "\t1.0" * 50 + "\n"
    header = "id" + "".join(f"\ts{j}" for j in range(50)) + "\n"
    path = write_file("counts.tsv", header + row * 250_000)
    with open(path, "rb") as shared_file:  # iloo inherits the descriptor, so its reads advance this file offset.
        process = subprocess.Popen([ILOO, "-t1", "-o", "out.tsv"], stdin=shared_file, stderr=subprocess.PIPE)
        wait_until(lambda: os.lseek(shared_file.fileno(), 0, os.SEEK_CUR) > 0)
        os.truncate(path, len(header) + 240_000 * len(row))
        assert b"changed while it was read" in process.stderr.read()
    assert (process.wait(), os.listdir()) == (1, [path])


@pytest.mark.parametrize("output_exists", [False, True])
def test_concurrent_write_to_same_output_is_detected(output_exists):
    if output_exists:
        write_file("out.tsv", "before")
    blocked_process = start_iloo("--format", "values", "-o", "out.tsv")
    wait_until(list_temporary_files)
    read_output(COUNTS, "-o", "out.tsv")
    assert b"another job" in blocked_process.communicate(COUNTS.read_bytes())[1]
    assert (blocked_process.returncode, os.listdir()) == (1, ["out.tsv"])
    assert Path("out.tsv").read_text() == read_output(COUNTS)


def test_output_is_closed_before_rename():
    """An SMB share rejects a rename over a file that any process has open."""
    libc = ctypes.CDLL(None)
    opened, closed, moved_to = 0x20, 0x18, 0x80  # These are the event masks of inotify(7).
    write_file("out.tsv", "before")
    with open(libc.inotify_init(), "rb", buffering=0) as inotify_file:
        libc.inotify_add_watch(inotify_file.fileno(), b".", opened | closed | moved_to)
        read_output("matrix", COUNTS, "-o", "out.tsv")
        events = io.BytesIO(inotify_file.read(1 << 16))
    masks = []
    while header := events.read(16):
        _, mask, _, size = struct.unpack("iIII", header)
        if events.read(size).rstrip(b"\0") == b"out.tsv":
            masks.append(next(event_mask for event_mask in (opened, closed, moved_to) if mask & event_mask))
    assert masks == [opened, closed, moved_to]


def test_unwritable_output_is_detected_before_reading_input():
    process = start_iloo("-o", "out.tsv", "--cleaned", "absent/cleaned.tsv")  # Its stdin stays open and empty.
    assert (process.wait(60), os.listdir()) == (1, [])
    assert b"cannot write absent/cleaned.tsv" in process.stderr.read()
    assert "directory" in run_expecting_error(COUNTS, "-o", ".")


def test_output_must_differ_from_inputs_and_other_outputs():
    write_file("counts.tsv", COUNTS.read_bytes())
    os.symlink("counts.tsv", "link.tsv")
    assert "also an input" in run_expecting_error("counts.tsv", "-o", "link.tsv")
    assert "also an input" in run_expecting_error(COUNTS, "--samples", "counts.tsv", "--cleaned", "./counts.tsv")
    assert "another output" in run_expecting_error(COUNTS, "-o", "new.tsv", "--cleaned", "./new.tsv")
    assert "another output" in run_expecting_error(COUNTS, "--cleaned", "-")
    assert Path("counts.tsv").read_bytes() == COUNTS.read_bytes()


def test_replacing_file_preserves_symlink_and_permissions():
    Path(write_file("real.tsv", "before")).chmod(0o640)
    os.symlink("real.tsv", "link.tsv")
    assert run_iloo("absent.tsv", "-o", "link.tsv").returncode == 1 and Path("real.tsv").read_text() == "before"
    read_output(COUNTS, "-o", "link.tsv")
    assert Path("real.tsv").read_text() == read_output(COUNTS)
    assert Path("link.tsv").is_symlink() and Path("real.tsv").stat().st_mode & 0o777 == 0o640


UNBOUNDED_INPUTS = {
    "1 MiB": "printf 'id\\ta\\ng\\t1\\n'; yes x | tr -d '\\n'",
    "1,000,000 samples": "for row in 1 2 3; do seq -s , 1100000; done",
    "64 MiB": "yes 1,2,3,4,5,6,7,8,9 | tr -d '\\n'",
    "50,000,000 features": "echo id,a; yes g,1",
    "binary": "cat /dev/zero",
}


@skip_if_sanitized
@pytest.mark.parametrize("limit_text", UNBOUNDED_INPUTS)
def test_oversized_input_is_rejected_under_memory_limit(limit_text):
    megabytes = 2500 if "features" in limit_text else 400
    script = f'({UNBOUNDED_INPUTS[limit_text]}) | (ulimit -v {megabytes * 1024}; "$0" matrix -t2)'
    result = subprocess.run(["bash", "-c", script, ILOO], capture_output=True, text=True, timeout=120)
    assert (result.returncode, result.stdout) == (1, "") and limit_text in result.stderr


def run_shell(script):
    return subprocess.run(["bash", "-c", script, ILOO, COUNTS], capture_output=True, text=True, timeout=120)


@pytest.mark.parametrize("redirections", ["2>&-", "<&- >&- 2>&-"])
def test_log_is_not_written_to_output_when_stderr_is_closed(redirections):
    assert run_shell(f'"$0" "$1" -o out.tsv --cleaned cleaned.tsv {redirections}').returncode == 0
    assert Path("out.tsv").read_text() == read_output(COUNTS) and "iloo" not in Path("cleaned.tsv").read_text()


@pytest.mark.parametrize(
    "arguments", ["--cleaned out.tsv >&-", "-o out.tsv --cleaned /dev/fd/3", "-o /dev/stderr 2>&-"]
)
def test_closed_descriptor_is_rejected_as_output(arguments):
    assert (run_shell(f'"$0" "$1" {arguments}').returncode, os.listdir()) == (1, [])


@pytest.mark.parametrize("name", ["/dev/stderr", "/dev/fd/1", "/proc/self/fd/1", "//dev/./stdout", "link", "fds/1"])
@pytest.mark.parametrize("redirection", [">", ">>"])
def test_open_descriptor_is_written_at_current_offset(name, redirection):
    os.symlink("/dev/stdout", "link")
    os.symlink("/dev/fd", "fds")
    run_shell(f'(echo before; "$0" matrix "$1" -q -o {name}; echo after) {redirection} all.txt 2>&1')
    assert Path("all.txt").read_text() == f"before\n{read_output('matrix', COUNTS)}after\n"


def test_writes_to_nonblocking_pipe():
    reader, writer = os.pipe()
    os.set_blocking(writer, False)
    process = subprocess.Popen([ILOO, COUNTS, "-q", "--format", "all"], stdout=writer)
    os.close(writer)
    with open(reader) as pipe:
        assert (pipe.read(), process.wait()) == (read_output(COUNTS, "--format", "all"), 0)


def test_replacing_file_preserves_group_and_acl():
    groups = {4321} if os.geteuid() == 0 else set(os.getgroups()) - {os.getegid()}
    if not groups:
        pytest.skip("this user is in one group only")
    os.chown(write_file("out.tsv", "before"), -1, min(groups))
    entries = [(0x01, 6, -1), (0x02, 4, 1234), (0x04, 0, -1), (0x10, 4, -1), (0x20, 0, -1)]  # User 1234 may read.
    acl = struct.pack("<I", 2) + b"".join(struct.pack("<HHi", *entry) for entry in entries)
    with contextlib.suppress(OSError):  # Some file systems do not support ACLs.
        os.setxattr("out.tsv", "system.posix_acl_access", acl)

    def get_permissions():
        acls = [os.getxattr("out.tsv", name) for name in os.listxattr("out.tsv") if "acl" in name]
        return os.stat("out.tsv").st_gid, os.stat("out.tsv").st_mode, acls

    original_permissions = get_permissions()
    read_output("matrix", COUNTS, "-o", "out.tsv")
    assert get_permissions() == original_permissions


@pytest.mark.parametrize("output_exists", [False, True])
def test_exactly_one_concurrent_process_commits_all_outputs(output_exists):
    for _ in range(3 if IS_SANITIZED else 25):
        for name in ("a.tsv", "b.tsv"):
            write_file(name, "before") if output_exists else Path(name).unlink(missing_ok=True)
        names = [("a.tsv", "b.tsv"), ("b.tsv", "a.tsv")] * 2
        processes = [
            start_iloo("-t1", "-o", output_name, "--cleaned", cleaned_name) for output_name, cleaned_name in names
        ]
        for index, process in enumerate(processes):
            process.stdin.write(f"id,a,b,c\njob{index},5,6,7\n".encode())
            process.stdin.flush()
        wait_until(lambda: len(list_temporary_files()) == 8)
        for process in processes:
            process.stdin.close()
        (successful_index,) = [index for index, process in enumerate(processes) if process.wait() == 0]
        assert [f"job{successful_index}" in path.read_text() for path in Path().iterdir()] == [True, True]


@pytest.mark.skipif(IS_SANITIZED, reason="it waits 5 s and covers no further memory accesses")
def test_long_run_logs_progress_without_control_characters():
    process = start_iloo("matrix", "-o", "out.tsv")
    assert process.stderr.readline() == b"iloo: reading (5 s)\n"
    assert b"\r" not in process.communicate(COUNTS.read_bytes())[1]
