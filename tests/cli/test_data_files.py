"""Files as instruments and programs write them. Each holds x = 3 t metres, at 0, 0.5, 1 and 1.5 s."""

import itertools
import json
import random
import struct
import subprocess
import zipfile
from pathlib import Path

import pytest
from command import QDOT, ROOT, qdot, qdot_json

LINE = "param v = 1 m/s\ncoord x = 0 m, x' = v\nkinetic (1 kg)*x'^2/2\n"
T, X = [0, 0.5, 1, 1.5], [0, 1.5, 3, 4.5]
ROWS = [{"t": t, "x": x} for t, x in zip(T, X, strict=True)]


def fit(name, text, options="--match x=x", status=0):
    Path("line.qdot").write_text(LINE)
    if text is not None:
        Path(name).write_text(text)
    return qdot(f"fit line.qdot '{name}' --free v --json {options}", status)


def speed(done):
    return json.loads(done.stdout)["parameters"]["v"]["value"]


@pytest.mark.parametrize(
    "text",
    [
        json.dumps({"gain": 2, "x": X, "t": T}),
        json.dumps(ROWS, indent=2),
        json.dumps({"about": {"gains": [1, 2]}, "log": [{"t": r["t"], "pose": {"x": r["x"]}} for r in ROWS]}),
        "\n".join(map(json.dumps, ROWS)),
        json.dumps({"t": dict(enumerate(T)), "x": dict(enumerate(X))}),
        json.dumps({"columns": ["t", "x"], "index": [0, 1, 2, 3], "data": list(zip(T, X, strict=True))}),
        json.dumps([["t", "x"], *zip(T, X, strict=True)]),
        json.dumps({"x (cm)": [0, 150, 300, 450], "timestamps": T, "other": [float("nan")] * 4}),
        "X,x,Start,Increment,\nSequence,m,-2e0,5e-1,\n0,0,\n1,1.5,\n2,3,\n3,4.5,\n",
        "Time interval:,500.00mS\n\nindex,x\n1,0\n2,1.5\n3,3\n4,4.5\n",
        "# Sampling rate: 2 Hz\nx\n0\n1.5\n3\n4.5\n",
        "Sample Interval,0.001\nTime (s),x\n0,0\n1,3\n2,6\n3,9\n",
        "\x1b[32mt,x (mm)\x1b[0m\n0,0\n\x1b[1;31m0.5\x1b[0m,1500\n1,3000\x1b[K\n",
        "t y x\n0  0\n0.5 7 1.5\n1 7 3\n1.5  4.5\n",
        "t     y     x\n0.0         0.0\n0.5   7.0   1.5\n1.0   7.0   3.0\n",
    ],
)
def test_each_layout_gives_the_same_speed(text):
    done = fit("data", text)
    assert done.stderr == ""
    assert speed(done) == pytest.approx(3)


def test_a_step_stands_in_for_a_column_of_times():
    assert speed(fit("data", "x\n0\n1.5\n3\n", "--match x=x --time step=500ms")) == pytest.approx(3)
    Path("other").write_text("1\n5\n")
    Path("table.qdot").write_text('table f: file = "data", step = 0.5 s\n' + LINE)
    assert float(qdot("eval table.qdot f(t) --at 0.25").stdout) == pytest.approx(0.75)
    assert float(qdot("eval table.qdot f(t) --at 0.25 --set f=other").stdout) == pytest.approx(3)


def test_the_model_starts_where_the_range_does():
    done = fit("data", "t,x\n0,9\n1.5,1.5\n2,3\n2.5,4.5\n", "--match x=x --between 1:3")
    assert speed(done) == pytest.approx(3)


def test_a_bound_holds_and_is_reported():
    Path("line.qdot").write_text(LINE)
    Path("data").write_text(json.dumps(ROWS))
    found = qdot_json("fit line.qdot data --free v=-5cm/s:2*v --match x=x")["parameters"]["v"]
    assert (found["value"], found["at_bound"]) == (2, True)


@pytest.mark.parametrize(
    ("text", "status", "words"),
    [
        ("sample,x\n0,0\n1,1.5\n2,3\n", 0, "may count the rows"),
        ("t,x\n", 1, "at most a header"),
        ('{"a": [0, 1, 2], "x": [0, 1, 2]}', 1, "--time"),
        ('{"t": [0, 1, 2],\n "x": [0, 1', 1, "line 2 of data is not JSON"),
        ("A\nB\nDISPLACEMENT TIME SERIES IN UNITS OF CM\nNPTS= 4, DT= .5 SEC\n0 1 2\n", 1, "NPTS says 4"),
    ],
)
def test_what_is_in_doubt_is_said(text, status, words):
    assert words in fit("data", text, status=status).stderr


def write_workbook(sheets):
    """As Excel writes one: shared strings in runs, and styles of which the second shows a time."""
    with zipfile.ZipFile("book.xlsx", "w", zipfile.ZIP_DEFLATED) as book:
        listed = "".join(f'<sheet name="{name}" r:id="{name}"/>' for name in sheets)
        links = "".join(f'<Relationship Id="{name}" Target="worksheets/{name}.xml"/>' for name in sheets)
        book.writestr("xl/workbook.xml", f'<workbook xmlns:r="r"><sheets>{listed}</sheets></workbook>')
        book.writestr("xl/_rels/workbook.xml.rels", f"<Relationships>{links}</Relationships>")
        book.writestr(
            "xl/sharedStrings.xml", "<sst><si><t>t</t></si><si><r><t>x</t></r><r><t> (mm)</t></r></si></sst>"
        )
        book.writestr("xl/styles.xml", '<s><cellXfs><xf numFmtId="2"/><xf numFmtId="21"/></cellXfs></s>')
        for name, rows in sheets.items():
            book.writestr(
                f"xl/worksheets/{name}.xml", f"<worksheet><sheetData>{rows}</sheetData></worksheet>"
            )


def sheet(scale, style=0):
    header = '<row r="3"><c r="B3" t="s"><v>0</v></c><c r="D3" t="s"><v>1</v></c></row>'
    cells = '<row><c r="B{0}" s="{1}"><v>{2}</v></c><c r="D{0}"><f>B{0}*3</f><v>{3}</v></c></row>'
    return header + "".join(cells.format(i, style, t, scale * t) for i, t in enumerate(T, 4))


def test_a_workbook_gives_its_first_sheet_with_numbers_or_the_one_named():
    write_workbook(
        {"notes": "<row><c><v>7</v></c></row>", "a": sheet(3000), "b": sheet(5000), "c": sheet(1, 1)}
    )
    assert speed(fit("book.xlsx", None)) == pytest.approx(3)
    assert speed(fit("book.xlsx#b", None)) == pytest.approx(5)
    assert "times of day" in fit("book.xlsx#c", None, status=1).stderr
    assert "`notes`, `a`" in fit("book.xlsx#d", None, status=1).stderr


def test_a_workbook_that_unpacks_too_far_is_refused():
    write_workbook({"a": '<row r="900000000"><c><v>1</v></c></row>'})
    assert "256 MB" in fit("book.xlsx", None, status=1).stderr


def test_colour_codes_do_not_hide_the_header_of_labview():
    lines = (ROOT / "tests/models/files/labview_mm.lvm").read_text().splitlines()
    Path("data").write_text("".join(f"\x1b[32m{line}\x1b[0m\n" for line in lines))
    Path("table.qdot").write_text('table f: file = "data"\n' + LINE)
    assert float(qdot("eval table.qdot f(t) --at 0.05").stdout) == pytest.approx(0.09701497)  # its row


@pytest.mark.parametrize(("rows", "columns", "status"), [(range(40, 99), (0, 1), 0), (range(99), (1,), 1)])
def test_formulas_in_an_xls_file_are_not_lost_in_silence(rows, columns, status):
    """The NUMBER and RK records of some cells are marked as FORMULA records."""
    book = bytearray((ROOT / "tests/models/files/spring.xls").read_bytes())
    for row, column, record in itertools.product(rows, columns, [(0x203, 14), (0x27E, 10)]):
        at = book.find(struct.pack("<4H", *record, row, column))
        if at >= 0:
            book[at : at + 2] = struct.pack("<H", 6)
    Path("book.xls").write_bytes(book)
    Path("table.qdot").write_text('table f: file = "book.xls"\n' + LINE)
    assert "formulas are not read" in qdot("check table.qdot", status).stderr


def test_a_damaged_xls_file_is_read_or_refused():
    """FreeXL is not built for the fuzzer, and some of these crash it."""
    Path("table.qdot").write_text('table f: file = "book.xls"\n' + LINE)
    chance = random.Random(1)
    for _ in range(150):
        book = bytearray((ROOT / "tests/models/files/spring.xls").read_bytes())
        for _ in range(10):
            book[chance.randrange(8, len(book))] = chance.randrange(256)
        Path("book.xls").write_bytes(book)
        done = subprocess.run([QDOT, "check", "table.qdot"], capture_output=True)
        assert done.returncode == 0 or (done.returncode == 1 and b"error: " in done.stderr)
