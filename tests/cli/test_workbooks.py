"""Workbooks and zip archives as input, from openpyxl, XlsxWriter and XML written by hand."""

import datetime
import gzip
import io
import resource
import zipfile

import openpyxl
import pytest
import xlsxwriter
from harness import SANITIZED, cells_of, log, output, random_counts, refusal, table, write

HEADER = ["gene", "a", "b", "c"]
ROWS = [[f"g{i}", *row] for i, row in enumerate(random_counts(150, 3))]
MATRIX = [HEADER, *ROWS]
CLEAN = table(MATRIX)
TPM = [HEADER, *([row[0], *(count / 7 + 0.0123 for count in row[1:])] for row in ROWS)]
NOTES = [["Supplementary table 2"], [], ["Reads were counted in 2019, with featureCounts"]]
SAMPLES = [["sample", "group", "age"], ["a", "x", 61], ["b", "x", 47], ["c", "y", 55]]


def workbook(name="book.xlsx", **sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for title, rows in sheets.items():
        sheet = book.create_sheet(title)
        sheet.sheet_state = "hidden" if title == "hidden" else "visible"
        for row in rows:
            sheet.append(row)
    book.save(name)
    return name


def archive(members, method=zipfile.ZIP_DEFLATED):
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w", method) as made:
        for name, content in members.items():
            made.writestr(name, content)
    return packed.getvalue()


def by_hand(rows, strings=""):
    """With prefixes and absolute targets, as the Open XML SDK writes."""

    def relations(*pairs):
        items = (f'<Relationship Id="{kind}" Type="x/{kind}" Target="{target}"/>' for kind, target in pairs)
        return f"<Relationships>{''.join(items)}</Relationships>"

    return archive(
        {
            "[Content_Types].xml": "<Types/>",
            "_rels/.rels": relations(("officeDocument", "/xl/book.xml")),
            "xl/book.xml": '<x:workbook><x:sheets><x:sheet name="s" r:id="worksheet"/></x:sheets></x:workbook>',
            "xl/_rels/book.xml.rels": relations(("worksheet", "/xl/S.xml"), ("sharedStrings", "../xl/t.xml")),
            "xl/s.xml": f'\ufeff<?xml version="1.0"?><x:worksheet><x:sheetData>{rows}</x:sheetData></x:worksheet>',
            "xl/t.xml": f"<x:sst>{strings}</x:sst>",
        }
    )


SAME = {
    "plain": {"s": MATRIX},
    "titled and indented": {"s": [*NOTES, [], *([None, *row] for row in MATRIX)]},
    "numbers as text": {"s": [[str(cell) for cell in row] for row in MATRIX]},
    "a remark at the side": {"s": [*MATRIX[:9], [*MATRIX[9], None, "check this"], *MATRIX[10:]]},
    "a remark in the first row": {"s": [HEADER, [*ROWS[0], "check this"], *ROWS[1:]]},
    "no corner": {"s": [[None, *HEADER[1:]], *ROWS]},
    "formulas for totals": {"s": [*MATRIX, ["Total", "=SUM(B2:B151)", "=SUM(C2:C151)", "=SUM(D2:D151)"]]},
    "among other worksheets": {
        "notes": NOTES,
        "tpm": TPM,
        "samples": SAMPLES,
        "raw": MATRIX,
        "top": MATRIX[:4],
        "e": [],
    },
    "a hidden copy": {"raw": MATRIX, "hidden": MATRIX},
}


@pytest.mark.parametrize("name", SAME)
def test_workbooks_read_alike(name):
    assert cells_of(output("matrix", workbook(**SAME[name])))[1:] == cells_of(CLEAN)[1:]


def test_a_large_workbook_on_any_threads():
    rows = [HEADER, *([f"g{i}", i, i % 7, 3] for i in range(12_000))]
    with xlsxwriter.Workbook("large.xlsx") as book:
        sheet = book.add_worksheet()
        for number, row in enumerate(rows):
            sheet.write_row(
                number, 0, row, book.add_format({"num_format": '#,##0" reads";[Red]0'}) if number == 5 else None
            )
    assert output("matrix", "large.xlsx", "-t1") == output("matrix", "large.xlsx", "-t4") == table(rows)


def test_a_choice_of_worksheets_is_the_users():
    book = workbook(liver=MATRIX, **{"the #2": MATRIX[:100]}, hidden=MATRIX[:3])
    assert "'book.xlsx#liver', 'book.xlsx#the #2'" in refusal("matrix", book)
    assert output("matrix", f"{book}#the #2") == table(MATRIX[:100])
    assert output("matrix", f"{book}#HIDDEN") == table(MATRIX[:3])
    assert "no 'lung', but 'liver'" in refusal("matrix", f"{book}#lung")
    assert "also an input" in refusal("matrix", f"{book}#liver", "-o", book)
    assert "from 'book.xlsx#raw', and passed over 'notes'" in log("matrix", workbook(notes=NOTES, raw=MATRIX))


def test_a_fault_in_the_counts_never_leads_to_another_worksheet():
    typo = [*MATRIX[:40], ["g", 1, "1O", 3], *MATRIX[40:]]
    assert "book.xlsx#raw, line 41: '1O'" in refusal("matrix", workbook(other=MATRIX, raw=typo))
    assert "TPM" in refusal("matrix", workbook(samples=SAMPLES, tpm=TPM))
    assert "'=B2*2'" in refusal("matrix", workbook(s=[*MATRIX, ["g", 1, "=B2*2", 3]]))


@pytest.mark.parametrize("date_1904", [False, True])
def test_dates_and_padded_numbers_read_as_they_are_shown(date_1904):
    day = datetime.datetime(2019, 9, 2)
    formats = {"d-mmm": "2-Sep", 16: "2-Sep", "mmm-yy": "Sep-19", 14: "2019-09-02", "dd/mm/yyyy;@": "2019-09-02"}
    with xlsxwriter.Workbook("dates.xlsx", {"date_1904": date_1904}) as book:
        sheet = book.add_worksheet()
        sheet.write(0, 0, "gene")
        sheet.write_row(0, 1, [1, 2], book.add_format({"num_format": "00"}))
        for row, code in enumerate(formats, 1):
            sheet.write_datetime(row, 0, day, book.add_format({"num_format": code}))
            sheet.write_row(row, 1, [10 * row, 7])
    rows = cells_of(output("matrix", "dates.xlsx"))
    assert rows[0] == ["gene", "01", "02"] and [row[0] for row in rows[1:]] == list(formats.values())


def test_every_kind_of_cell():
    strings = (
        "<x:si><x:t>gene</x:t></x:si><x:si/>"
        '<x:si><x:r><x:t>5&quot;</x:t></x:r><x:r><x:t xml:space="preserve"> </x:t></x:r><x:r><x:t>end</x:t></x:r>'
        "<x:rPh><x:t>guide</x:t></x:rPh></x:si>"
    )
    text = '<x:c t="inlineStr"><x:is><x:t>{}</x:t></x:is></x:c>'.format
    rows = (
        f'<x:row><x:c t="s"><x:v>0</x:v></x:c>{text("a_x005F_x0041_&amp;_x00e9_")}{text("WT&#10;1")}</x:row>\n'
        '<x:row r="4"/><x:row><x:c t="s"><x:v>2</x:v></x:c><x:c><x:f>1+1</x:f><x:v>2.0</x:v></x:c></x:row>'
        '<x:row><x:c t="str"><x:v>g</x:v></x:c><x:c r="C6"><x:v>1.2E3</x:v></x:c><x:c r="Z6" s="9"/></x:row>'
        f'<x:row>{text("h")}<x:c t="e"><x:v>#N/A</x:v></x:c><x:c><x:v>7</x:v></x:c></x:row>'
    )
    assert cells_of(output("matrix", stdin=by_hand(rows, strings))) == [
        ["gene", "a_x0041_&é", "WT 1"],
        ['5" end', "2", "NA"],
        ["g", "NA", "1200"],
        ["h", "NA", "7"],
    ]


@pytest.mark.parametrize(
    "rows, cause",
    [
        ("<x:row><x:c></x:row>", "malformed"),
        ('<x:row r="2"/><x:row r="1"/>', "rows are out of order"),
        ('<x:row><x:c r="B1"/><x:c r="A1"/></x:row>', "cells are out of order"),
        ('<x:row><x:c t="s"><x:v>5</x:v></x:c></x:row>', "lacks the text"),
    ],
)
def test_a_corrupt_workbook(rows, cause):
    assert cause in refusal("matrix", stdin=by_hand(rows))


def test_zip_archives():
    clutter = {"__MACOSX/._counts.tsv": b"\0\5\26\7", "README.txt": "These are the counts.\n", "d/": ""}
    with open(workbook(s=MATRIX), "rb") as book:
        packed = {"counts.tsv": CLEAN}, {"d/c.gz": gzip.compress(CLEAN.encode())} | clutter, {"c.xlsx": book.read()}
    for members in packed:
        assert output("matrix", stdin=archive(members)) == CLEAN
    assert "'two.zip#a.tsv', 'two.zip#b.tsv'" in refusal(
        "matrix", write("two.zip", archive({"a.tsv": CLEAN, "b.tsv": CLEAN}))
    )
    samples = archive({f"out/{HEADER[j]}.counts.txt": table([row[0], row[j]] for row in ROWS) for j in (1, 2, 3)})
    assert output("matrix", write("samples.zip", samples)) == CLEAN.replace("gene", "feature")
    assert "OpenDocument" in refusal("matrix", stdin=archive({"META-INF/manifest.xml": ""}))


@pytest.mark.parametrize("limit", [0, 150], ids=["every field", "only offsets"])
def test_zip64_archives_and_workbooks(limit, monkeypatch):
    monkeypatch.setattr(zipfile, "ZIP64_LIMIT", limit)  # larger sizes and offsets go to the zip64 extra field
    packed = archive({".hidden": "x" * 100, "._notes": "y" * 100, "counts.tsv": CLEAN}, zipfile.ZIP_STORED)
    assert b"\xff" * 4 in packed and output("matrix", write("counts.zip", packed)) == CLEAN
    book = openpyxl.Workbook()
    for row in cells_of(CLEAN):
        book.active.append(row)
    book.save("counts.xlsx")
    assert output("matrix", "counts.xlsx") == CLEAN


@pytest.mark.parametrize("method", [zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED])
def test_a_damaged_zip_archive(method):
    sound = archive({"counts.tsv": CLEAN}, method)
    flipped = [sound[:at] + bytes([sound[at] ^ 1]) + sound[at + 1 :] for at in range(300, 320)]
    for damaged in sound[:4], sound[:500], sound[:-8], *flipped:
        assert "truncated or corrupt" in refusal("matrix", stdin=damaged)


@pytest.mark.skipif(SANITIZED, reason="sanitizers reserve terabytes of address space")
def test_workbooks_and_archives_that_expand_too_far():
    long_string = f"<x:si><x:t>{'x' * 500_000}</x:t></x:si>"
    bombs = (
        archive({"counts.tsv": "id,a\n" + "g,1\n" * 30_000_000}),
        by_hand('<x:row><x:c t="s"><x:v>0</x:v></x:c></x:row>' * 50_000, long_string),
        by_hand('<x:row><x:c r="XFD1"><x:v>1</x:v></x:c></x:row>' + "<x:row><x:c><x:v>1</x:v></x:c></x:row>" * 500_000),
    )
    cap = {"preexec_fn": lambda: resource.setrlimit(resource.RLIMIT_AS, (700 << 20, 700 << 20))}
    for bomb in bombs:
        assert "400 times its size" in refusal("matrix", "-t2", stdin=bomb, **cap)


def test_many_workbooks_give_a_few_notes_and_the_number_of_the_rest():
    books = [workbook(f"{j}.xlsx", notes=NOTES, raw=[["gene", f"s{j}"], *(row[:2] for row in ROWS)]) for j in range(10)]
    assert "and 4 more notes" in log("matrix", *books)


@pytest.mark.parametrize("kept", [0, 30, 33])
def test_a_failed_sample_in_an_archive_is_not_passed_over(kept):
    text = table(row[:2] for row in ROWS)
    members = {"a.txt": text, "b.txt": text, "README.txt": "Counted with HTSeq.\n"}
    assert cells_of(output("matrix", write("sound.zip", archive(members))))[0][1:] == ["a", "b"]
    assert "c.txt" in refusal("matrix", write("failed.zip", archive(members | {"c.txt": text[:kept]})))


def test_a_formula_that_was_never_worked_out_is_refused():
    rows = [HEADER, *([*row[:3], "=B2*2"] for row in ROWS)]
    with xlsxwriter.Workbook("zeros.xlsx") as book:
        sheet = book.add_worksheet()
        for number, row in enumerate(rows):
            sheet.write_row(number, 0, row)
    for name in ("zeros.xlsx", workbook(s=rows)):
        assert "'=B2*2' has no saved value" in refusal("matrix", name)
