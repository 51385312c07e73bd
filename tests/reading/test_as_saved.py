"""A file as people really save it reads as the clean one does, or the message names the cause."""

import unicodedata

import pytest

from harness import UserError
from tests.helpers.saving import ROWS, as_csv, frame, load, notes_of, rows_in, write

CLEAN = as_csv()
HEADER, *LINES = CLEAN.splitlines()


def joined(*lines):
    return "\n".join(lines) + "\n"


SAME = {
    "semicolons": as_csv(sep=";"),
    "tabs under a csv name": as_csv(sep="\t"),
    "bars": as_csv(sep="|"),
    "a BOM": CLEAN.encode("utf-8-sig"),
    "UTF-16": as_csv(sep="\t", lineterminator="\r\n").encode("utf-16"),
    "UTF-16 with no BOM": CLEAN.encode("utf-16-le"),
    "Windows-1252": CLEAN.encode("cp1252"),
    "Windows line ends": CLEAN.replace("\n", "\r\n"),
    "old Mac line ends": CLEAN.replace("\n", "\r"),
    "no last line end": CLEAN.rstrip(),
    "separate accents": unicodedata.normalize("NFD", CLEAN),
    "a title": "Reviews\n\n" + CLEAN,
    "a padded title": "Reviews,\n,\n" + CLEAN,
    "export details": "Exported,2020-01-01\nBy,the team\n\n" + CLEAN,
    "Excel's separator line": "sep=;\n" + as_csv(sep=";"),
    "empty rows": joined(HEADER, "", LINES[0], ",", "  ", *LINES[1:], ",,,", ""),
    "empty columns": joined(*(f",{line},," for line in [HEADER, *LINES])),
    "commas after the header only": joined(HEADER + ",,", *LINES),
    "commas after some rows": joined(HEADER, LINES[0] + ",", *LINES[1:-1], LINES[-1] + ",,"),
    "a last column that rows leave off": joined(HEADER + ",remarks", LINES[0] + ",hm", *LINES[1:]),
    "an index column": as_csv(index=True),
    "a header in capitals": joined("TEXT , Label", *LINES),
    "no header": joined(*LINES),
    "a header in another language": joined("Bewertung,Art", *LINES),
    "a header that pandas numbered": joined("0,1", *LINES),
    "spaces after commas": joined(
        "label, text", *(f'{b}, "{a.replace(chr(34), 2 * chr(34))}"' for a, b in ROWS)
    ),
    "spaces after closing quotes": as_csv(quoting=1).replace('",', '" ,').replace('"\n', '"  \n'),
    "quotes behind backslashes": as_csv(quoting=1, doublequote=False, escapechar="\\"),
    "a column named after a label": joined("text,negative", *LINES),
    "two files joined": joined(HEADER, *LINES[:4], HEADER, *LINES[4:]),
    "a total": CLEAN + ",8\n",
    "a named total": CLEAN + "Total,8\n",
}


@pytest.mark.parametrize("change", SAME)
def test_reads_as_the_clean_file(tmp_path, change):
    data = load(write(tmp_path / "a.CSV", SAME[change]))
    assert rows_in(data) == ROWS
    assert data.splits["test"].ids == list("01234567")


@pytest.mark.parametrize(
    ("change", "note"),
    [
        ("Windows-1252", "encoding was detected as cp1252"),
        ("export details", "Skipped 2 rows above the header"),
        ("empty rows", "Skipped 4 empty rows"),
        ("two files joined", "Skipped 1 repeat of the header"),
        ("a last column that rows leave off", "last columns are missing from 7 rows"),
        ("a total", "Skipped 1 row with no text"),
        ("a header in another language", "Row 1 is taken as the header"),
    ],
)
def test_nothing_is_dropped_in_silence(tmp_path, change, note):
    assert note in notes_of(load(write(tmp_path / "a.csv", SAME[change])))


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (joined(HEADER, "good, very good,positive", *LINES), "row 2 has 3 fields"),
        (joined(HEADER, *LINES, "", "broken", "line,positive"), "row 11 has 1 field "),
        (joined(HEADER, '"never closed,positive', *LINES), "line 2: a field opens with"),
        (joined(HEADER, *LINES, '"cut off'), "line 10: a field opens with"),
        (joined("text,text,label", "a b,c d,e"), "2 columns named 'text'"),
        (joined("What did you think of it?,Mood", *LINES), "Set `header`"),
        (joined("Bewertung,negative", *LINES), "Set `header`"),
        (joined("Review text,negative", *LINES), "Set `header`"),
        (HEADER, "has no rows"),
        ("", "is empty"),
    ],
)
def test_the_message_names_the_cause(tmp_path, content, message):
    with pytest.raises(UserError, match=message):
        load(write(tmp_path / "a.csv", content))


@pytest.mark.parametrize("end", ["\n", "\r\n", "\r"])
def test_line_breaks_inside_quotes(tmp_path, end):
    rows = [("two\n\nlines", "positive"), *ROWS]
    assert rows_in(load(write(tmp_path / "a.csv", as_csv(rows).replace("\n", end)))) == rows


@pytest.mark.parametrize(
    "texts",
    [
        ['"open', "between", 'closed"'],
        ['"never closed'],
        ['"Yes" he said'],
        ['"whole"', 'a 5" disk'],
    ],
)
def test_a_tab_file_with_bare_quotes(tmp_path, texts):
    rows = [(text, "positive") for text in texts] + [row for row in ROWS if '"' not in row[0]]
    path = write(tmp_path / "messages", joined(*(f"{label}\t{text}" for text, label in rows)))
    assert rows_in(load(path, text=2, label=1)) == rows


def test_a_tab_file_that_pandas_quoted(tmp_path):
    rows = [('"open', "positive"), ("a\ttab and a\nbreak", "negative"), *ROWS]
    content = frame(rows)[["label", "text"]].to_csv(sep="\t", index=False, header=False)
    assert rows_in(load(write(tmp_path / "a.tsv", content), text=2, label=1)) == rows


@pytest.mark.parametrize(
    ("encoding", "text"),
    [
        ("cp1252", "it’s “déjà vu” for £5"),
        ("cp1251", "очень хороший фильм, всем советую посмотреть"),
        ("gb18030", "这部电影非常好看，我推荐给所有的朋友"),
        ("cp949", "정말 재미있는 영화였습니다 모두에게 추천합니다"),
        ("cp932", "とても面白い映画でした。皆さんにおすすめします"),
        ("cp1254", "çok güzel bir film, herkese öneririm, şaşırtıcı değil"),
    ],
)
def test_older_encodings_are_found(tmp_path, encoding, text):
    rows = [(f"{text} {at}", "ab"[at % 2]) for at in range(10)]
    assert rows_in(load(write(tmp_path / "a.csv", as_csv(rows).encode(encoding)))) == rows


@pytest.mark.parametrize("inside", [", ", '" ', ",a\n"])
def test_quoting_that_starts_far_below_the_sample(tmp_path, inside):
    rows = [(f"row{inside if at > 5000 else ' '}number {at}", "ab"[at % 2]) for at in range(9000)]
    path = write(tmp_path / "a.csv", as_csv(rows))
    assert rows_in(load(path, folds=2)) == rows
    with pytest.raises(UserError, match="row 9,002 has 3 fields"):
        load(write(path, as_csv(rows) + "one, too many,a\n"))


@pytest.mark.parametrize("encoding", ["cp1252", "utf-8"])
@pytest.mark.parametrize("opening", ["plain", "a \x1b[1mbold\x07"])
def test_an_accent_20_megabytes_into_the_file(tmp_path, encoding, opening):
    rows = [(f"plain words {at} " * 800 + "end", "ab"[at % 2]) for at in range(1500)]
    rows = [(f"{opening} start", "b"), *rows, ("at the café", "a")]
    assert rows_in(load(write(tmp_path / "a.csv", as_csv(rows).encode(encoding)))) == rows


def test_a_nul_in_a_file_with_no_header(tmp_path):
    rows = [*ROWS * 20, ("padded\0", "positive")]
    content = joined(*(f"{label}\t{text}" for text, label in rows))
    assert rows_in(load(write(tmp_path / "a.tsv", content), text=2, label=1)) == rows


def test_options_for_the_rare_dialect(tmp_path):
    rows = [(f"とても~良い {at}", "ab"[at % 2]) for at in range(6)]
    path = write(
        tmp_path / "a.csv", as_csv(rows, sep="^", quotechar="'", quoting=1).encode("euc_jp")
    )
    assert rows_in(load(path, separator="^", quote="'", encoding="euc_jp")) == rows
    with pytest.raises(UserError, match="line 2: this is not utf-8 text"):
        load(path, encoding="utf-8")


def test_a_label_that_is_also_a_usual_column_name_is_not_a_header(tmp_path):
    rows = [(text, ("question", "review")[at % 2]) for at, (text, _) in enumerate(ROWS)]
    assert rows_in(load(write(tmp_path / "a.csv", as_csv(rows, header=False)))) == rows


def test_a_header_is_not_a_row_when_columns_are_given_by_number(tmp_path):
    path = write(tmp_path / "a.csv", SAME["a header in another language"])
    assert rows_in(load(path, text=1, label=2)) == ROWS


def test_a_text_that_spills_into_unnamed_columns_is_reported(tmp_path):
    content = joined(
        "label,text,,", "a,cut here, and the rest,", *["b,whole text,,", "a,too,,"] * 3
    )
    data = load(write(tmp_path / "a.csv", content), folds=2)
    assert "not read, in 1 row from row 2" in notes_of(data)
