"""Tests valid, concatenated, corrupt and oversized compressed input, written by Python's libraries."""

import bz2
import gzip
import io
import lzma
import resource
import struct
import tarfile
import zlib

import pytest
import zstandard
from harness import COUNTS, IS_SANITIZED, read_output, run_expecting_error, write_file

TEXT = COUNTS.read_bytes()
COMPRESSORS = {
    "gzip": gzip.compress,
    "zstd": lambda text: zstandard.ZstdCompressor(write_checksum=True).compress(text),
    "bzip2": bz2.compress,
    "xz": lambda text: lzma.compress(text, preset=1),
}
parametrize_formats = pytest.mark.parametrize("name", COMPRESSORS)


@pytest.fixture(scope="module")
def expected_output():
    return read_output("matrix", COUNTS)


@parametrize_formats
def test_reads_single_and_concatenated_streams(name, expected_output):
    compress = COMPRESSORS[name]
    concatenated_streams = b"".join(map(compress, [TEXT[:1], b"", TEXT[1:50_000], TEXT[50_000:]]))
    for archive in (
        compress(TEXT),
        concatenated_streams,
        concatenated_streams + bytes(512),
        gzip.compress(compress(TEXT)),
    ):
        assert read_output("matrix", stdin=archive) == expected_output


@parametrize_formats
def test_detects_truncation_and_corruption(name):
    archive = COMPRESSORS[name](TEXT)
    for size in 12, len(archive) // 2, len(archive) - 4, len(archive) - 1:
        assert f"the {name} archive is truncated" in run_expecting_error("matrix", stdin=archive[:size])
    for offset in len(archive) // 3, len(archive) // 2, len(archive) - 3:
        corrupted = archive[:offset] + bytes([archive[offset] ^ 0x10]) + archive[offset + 1 :]
        assert f"the {name} archive is" in run_expecting_error("matrix", stdin=corrupted)
    assert "corrupt" in run_expecting_error("matrix", stdin=archive + b"some text after the archive")


def test_zstd_file_may_start_with_skippable_frame(expected_output):
    assert (
        read_output("matrix", stdin=struct.pack("<II", 0x184D2A50, 4) + b"pzst" + COMPRESSORS["zstd"](TEXT))
        == expected_output
    )


def test_text_starting_with_bzip2_magic_is_not_decompressed():
    assert read_output("matrix", stdin=b"BZh9\ta\tb\ng1\t1\t2\n") == "BZh9\ta\tb\ng1\t1\t2\n"


def make_gzip_member(text, flags, comment=b"a comment"):
    """Returns an RFC 1952 member. The bits of `flags` add a header CRC (2), extra field (4), name (8), comment (16)."""
    header = b"\x1f\x8b\x08" + bytes([flags]) + bytes(6)
    for flag, field in (4, b"\x06\x00BC\x02\x00ab"), (8, b"counts.tsv\0"), (16, comment + b"\0"):
        header += field if flags & flag else b""
    if flags & 2:
        header += struct.pack("<H", zlib.crc32(header) & 0xFFFF)
    return header + gzip.compress(text)[10:]


@pytest.mark.parametrize("flags", [2, 12, 24, 30])
def test_gzip_header_may_span_two_reads(flags):
    first_text, second_text = b"id\ta\tb\ng1\t1\t2\n", b"g2\t3\t4\n"
    for overlap in range(1, 42, 4):
        padding = (1 << 17) - overlap - len(make_gzip_member(first_text, 16, b""))
        archive = make_gzip_member(first_text, 16, b"x" * padding) + make_gzip_member(second_text, flags)
        assert gzip.decompress(archive).decode() == read_output("matrix", write_file("counts.gz", archive))


@pytest.mark.skipif(IS_SANITIZED, reason="sanitizers reserve terabytes of address space")
@parametrize_formats
def test_decompression_bomb_is_rejected_under_memory_limit(name):
    compress = COMPRESSORS[name]
    header = b"id" + b"".join(b"\ts%d" % j for j in range(200)) + b"\n"
    bomb = compress(header) + compress((b"g" + b"\t0" * 200 + b"\n") * 5000) * 5000
    if name == "gzip":
        bomb = gzip.compress(bomb)
    memory_limit = {"preexec_fn": lambda: resource.setrlimit(resource.RLIMIT_AS, (700 << 20, 700 << 20))}
    assert "400 times its size" in run_expecting_error("matrix", "-t2", write_file("bomb", bomb), **memory_limit)


def test_enforces_nesting_and_window_size_limits():
    assert "3 layers" in run_expecting_error(
        "matrix", stdin=gzip.compress(gzip.compress(gzip.compress(gzip.compress(TEXT))))
    )
    window_of_2_gib = b"\x28\xb5\x2f\xfd\x00\xa8" + b"\x09\x00\x00x"
    assert "512 MiB" in run_expecting_error("matrix", stdin=window_of_2_gib)


def test_tar_archive_is_rejected_with_extraction_command():
    archive = io.BytesIO()
    with tarfile.open(fileobj=archive, mode="w:gz") as tar:
        tar.add(COUNTS, "counts.tsv")
    assert "tar -xf" in run_expecting_error("matrix", stdin=archive.getvalue())
