import csv
import datetime
import io
import itertools
import locale
import time
import zipfile

import numpy as np
import openpyxl
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from courselib import MarkovChain, ModelError, read_chain
from courselib.data.files import sheets
from courselib.engine import sizes

NAMES = ["sun", "Genève", "£ rain"]
ROWS = [["0.5", "0.25", "0.25"], ["0", "0.125", "0.875"], ["0.1", "0.3", "0.6"]]
CLEAN = MarkovChain(ROWS, NAMES)
TABLE = [["from", *NAMES], *([name, *row] for name, row in zip(NAMES, ROWS, strict=True))]
SPELLINGS = {
    "decimals": {},
    "fractions": {"0.5": "1/2", "0.25": "1 / 4", "0.125": "1/8", "0.875": "7/8", "0.1": "1/10"},
    "percentages": {"0.5": "50%", "0.25": "25 %", "0.125": "12.5%", "0.875": "87.5%", "0": "0%"},
    "blanks": {"0": ""},
    "dashes and exponents": {"0": "-", "0.5": "5E-01", "0.25": ".25"},
}


@pytest.fixture
def read(tmp_path):
    def from_text(text, encoding="utf-8", **options):
        path = tmp_path / "é (copy 2).csv"
        path.write_bytes(text.encode(encoding))
        return read_chain(path, **options)

    return from_text


def as_text(table, separator=","):
    text = io.StringIO()
    csv.writer(text, delimiter=separator).writerows(table)
    return text.getvalue()


def workbook(path, **tables):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for title, table in tables.items():
        sheet = book.create_sheet(title)
        for row in table:
            sheet.append([None if cell == "" else cell for cell in row])
    book.save(path)
    return path


def saved_forms(spell):
    """The table with each choice of names, column order, title and blank rows, and the chain it means."""
    for top, side, title, spaced in itertools.product([True, False], repeat=4):
        order = [2, 0, 1] if top and side else [0, 1, 2]
        table = [
            [name] * side + [spell(row[j]) for j in order] for name, row in zip(NAMES, ROWS, strict=True)
        ]
        table = [[""] * side + [NAMES[j] for j in order]] * top + table
        if spaced:
            table = [*table[:2], [], *table[2:], [], [""] * 3]
        yield [["Weather in 2024"], []] * title + table, CLEAN if top or side else MarkovChain(ROWS)


@pytest.mark.parametrize("spelling", SPELLINGS.values(), ids=SPELLINGS)
@pytest.mark.parametrize(
    ("separator", "mark"), [(",", "."), (",", ","), (";", ","), ("\t", "."), ("\t", ",")]
)
def test_every_saved_form_of_a_csv_gives_the_clean_chain(read, spelling, separator, mark):
    for table, chain in saved_forms(lambda text: spelling.get(text, text).replace(".", mark)):
        found = read(as_text(table, separator))
        assert found == chain and found.is_exact, table


@pytest.mark.parametrize(
    "spell", [float, str, lambda text: float(text) or ""], ids=["numbers", "text", "blanks"]
)
def test_every_saved_form_of_a_workbook_gives_the_clean_chain(tmp_path, spell):
    for indent, (table, chain) in zip(itertools.cycle([0, 0, 2]), saved_forms(spell)):
        path = workbook(tmp_path / "m.XLSX", notes=[["Read me"]], matrix=[[""] * indent + r for r in table])
        found = read_chain(path)
        assert found == chain and found.is_exact, table


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_windows_encodings_keep_the_names(read, encoding):
    assert read(as_text(TABLE), encoding) == CLEAN


def test_another_code_page_can_be_named(tmp_path):
    (tmp_path / "m.csv").write_bytes("сухо;дождь\n0;1\n1;0".encode("cp1251"))
    assert read_chain(tmp_path / "m.csv", encoding="cp1251").states == ("сухо", "дождь")


@pytest.mark.parametrize(
    "text",
    [
        '"a","b"\n"a",0.5,0.5\n"b",0.2,0.8',  # R's write.table
        "b,a,from\n0.5,0.5,a\n0.8,0.2,b",
        "from, B , A \r a ,0.5,0.5\r b ,0.8,0.2",
        "sep=;\nYear;2020\n;to;\n;a;b\na;0,5;0,5\nb;0,2;0,8\nSource: a survey",
        ",a,b,Total,Note\na,0.5,0.5,1,fine\nb,0.2,0.8,1,\n",
        ",a,b\na,0.5,0.5\nb,0.2,0.8\nTotal,0.7,1.3",
        "from,a,b\n,0.5,0.5\n,0.2,0.8",
        "Weather, daily; 2020\n\na\tb\n0,5\t0,5\n0,2\t0,8\nSource: Smith, 1997",
        "Weather, daily; 2020\n\na,b\n0.5,0.5\n0.2,0.8",
        "a,a,b\na,0.5,0.5\nb,0.2,0.8",
        ",,To,\n,,a,b\nFrom,a,0.5,0.5\n,b,0.2,0.8",  # merged cells
        "Table 2: moves, 1990-2000\na;b\n0,5;0,5\n0,2;0,8\nOne\nnote\nafter\nanother\nhere",
    ],
)
def test_what_surrounds_a_matrix_is_passed_over(read, text):
    assert read(text) == MarkovChain([["1/2", "1/2"], ["1/5", "4/5"]], ["a", "b"])


@pytest.mark.parametrize(
    ("text", "rows", "states"),
    [
        (",0,1\n0,0.5,0.5\n1,0,1", [["1/2", "1/2"], [0, 1]], [0, 1]),
        (",2,1\n1,1,\n2,1,", [[0, 1], [0, 1]], [1, 2]),
        (",0,1\n0,1,0\n1,0,0", [[0, 0, 1], [0, 1, 0], [1, 0, 0]], [0, 1, 2]),
        (",1\n1,", [[0, 1], [1, 0]], [0, 1]),
        (",1\n,1", [[0, 1], [0, 1]], [0, 1]),
        ("1,\n1,", [[1, 0], [1, 0]], [0, 1]),
        ("1,2\n0,1\n1,0", [[0, 1], [1, 0]], [1, 2]),
        ("1,0,1\n2,1,0", [[0, 1], [1, 0]], [1, 2]),
        ("a,b\n,1\n,1", [[0, 1], [0, 1]], ["a", "b"]),
        (",NA,None\nNA,0,1\nNone,1,0", [[0, 1], [1, 0]], ["NA", "None"]),
        ("1,", [[1]], [0]),
    ],
)
def test_numbered_states_and_blank_zeros_are_told_apart(read, text, rows, states):
    assert read(text) == MarkovChain(rows, states)


def test_the_margins_of_a_cross_table_are_not_a_state(read):
    table = pd.crosstab(pd.Series(list("aaab")), pd.Series(list("abbb")), margins=True)
    assert read(table.to_csv(), normalize=True) == MarkovChain([["1/3", "2/3"], [0, 1]], ["a", "b"])


@pytest.mark.parametrize(
    ("text", "normalize", "message"),
    [
        (",a,b\na,0.5,n/a\nb,0,1", True, r"C2 \('n/a'\) is not a number"),
        (",a,b\na,=1/2,0.5\nb,0,1", False, "B2.*never run"),
        (",a,b\na,__import__('os'),1\nb,0,1", False, "B2.*not a number"),
        (",a,b\na,02-Jan,0.5\nb,0,1", False, "B2.*date"),
        (",a,b\na,1/0,0.5\nb,0,1", False, "B2.*divides by 0"),
        (",a,b\na,-1,2\nb,0,1", False, "B2.*negative"),
        (",a,b\na,0.5,0.4\nb,0,1", False, "'a' sums to 9/10.*B2 to C2"),
        (",a,b\na,0.5,0.5\nc,0,1", False, "A3.*heads no column"),
        (",x,y\na,0.5,0.5\nb,0,1", False, "A2.*heads no column"),
        (",a,b\na,0.5,0.5\na,0,1\nb,0,1", False, "A3.*already has a row"),
        (",a,b,c\na,1,1,1\nb,1,1,1", True, "D1.*no row of its own"),
        (",a,b\na,1,1,1\nb,1,1", True, "no name in cell D1"),
        (",a,b\na,1,1\n,1,1", True, "no name in cell A3"),
        (",a,b\na,1,1\nb,1", True, "C3 is blank"),
        ("a,a\n0,1\n1,0", False, "B1.*repeats"),
        ("0.5,0.5\n0.5,0.5\n0.5,0.5", False, "A1 to B3.*square"),
        ("Weather, daily\n\n0,1\n1,0", False, "A1.*title or"),
        (",1,2\n1,5,5\n2,3,4", True, "names or the first row.*A1"),
        (",1E+00,2E+00\n1,5,5\n2,3,4", True, "names or the first row.*A1"),
        (";a;b\na;1.250;3\nb;4;5", True, "B2.*1250 or as 1.2500"),
        (',a,b\na,"1,250",3\nb,4,5', True, "B2.*1250 or as 1,2500"),
        ("1", False, "separator="),
        (",a,b,Total\na,5,5,10\nb,2,5,8\nTotal,7,10,17", True, "A4.*state or the totals"),
        (",none,all\nnone,5,1", True, "C1.*no row of its own"),
        (",a,b,Summe\na,5,5,10\nb,1,9,10\nSumme,6,14,20", True, "D4 are the sums"),
        ("5,5,10\n1,9,10\n6,14,20", True, "C3 are the sums"),
        ("from,to,n\n1,2,5\n2,1,5\n2,2,1", True, "list of moves"),
        ("a\0b,1\n", False, "not a table of text"),
        ("", False, "empty"),
    ],
)
def test_a_wrong_or_ambiguous_file_is_refused_with_its_cell(read, text, normalize, message):
    with pytest.raises(ModelError, match=message):
        read(text, normalize=normalize)


def test_floats_that_a_program_wrote_are_read_as_what_they_stand_for(tmp_path):
    np.savetxt(tmp_path / "thirds.csv", [[1 / 3, 2 / 3], [0.1, 0.9]], delimiter=",")
    assert read_chain(tmp_path / "thirds.csv") == MarkovChain([["1/3", "2/3"], ["1/10", "9/10"]])
    A = np.random.default_rng(0).dirichlet(np.ones(5), size=5)
    pd.DataFrame(A).to_csv(tmp_path / "random.csv")
    chain = read_chain(tmp_path / "random.csv")
    assert not chain.is_exact and np.allclose(chain.matrix, A, rtol=1e-15, atol=0)


def test_a_formula_in_a_workbook_counts_only_through_its_stored_result(tmp_path):
    path = workbook(tmp_path / "m.xlsx", m=[["=1/4", 0.75], [0, 1]])
    with pytest.raises(ModelError, match="A1.*never run"):
        read_chain(path, normalize=True)
    with zipfile.ZipFile(path) as old, zipfile.ZipFile(tmp_path / "saved.xlsx", "w") as new:
        for name in old.namelist():
            new.writestr(
                name, old.read(name).replace(b"<v />", b"<v>0.25</v>").replace(b"<v></v>", b"<v>0.25</v>")
            )
    assert read_chain(tmp_path / "saved.xlsx") == MarkovChain([["1/4", "3/4"], [0, 1]])


def test_a_fraction_that_a_spreadsheet_made_a_date_is_named(tmp_path):
    with pytest.raises(ModelError, match="B1.*date"):
        read_chain(workbook(tmp_path / "m.xlsx", m=[[0.5, datetime.date(2024, 1, 2)], [0, 1]]))


def test_the_user_chooses_between_sheets_of_numbers(tmp_path):
    path = workbook(tmp_path / "m.xlsx", flip=[[0, 1], [1, 0]], stay=[[1, 0], [0, 1]])
    with pytest.raises(ModelError, match="'flip', 'stay'.*sheet="):
        read_chain(path)
    with pytest.raises(ModelError, match="no sheet 'other'"):
        read_chain(path, sheet="other")
    assert read_chain(path, sheet="stay").absorbing_states == (0, 1)


def test_a_file_that_cannot_be_opened_is_explained(tmp_path):
    (tmp_path / "text.xlsx").write_text("0,1\n1,0", encoding="utf-8")
    for name, message in [
        ("absent.csv", "Cannot open"),
        ("", "Cannot open|empty"),
        ("text.xlsx", "not an xlsx"),
    ]:
        with pytest.raises(ModelError, match=message):
            read_chain(tmp_path / name)


def test_a_table_past_the_limit_is_refused(read):
    with pytest.raises(ModelError, match="1,000 states"):
        read("0,1\n" * (sheets.MOST_LINES + 1), separator=",")


@settings(max_examples=300)
@given(
    st.lists(
        st.lists(st.sampled_from(["", "0", "1", "2", "0.5", "a", "b", "Total"]), max_size=4), max_size=4
    ),
    st.booleans(),
)
def test_any_small_table_gives_a_chain_or_a_model_error(tmp_path_factory, table, normalize):
    path = tmp_path_factory.getbasetemp() / "any.csv"
    path.write_text(as_text(table), encoding="utf-8", newline="")
    try:
        chain = read_chain(path, normalize=normalize)
    except ModelError as error:
        assert str(error).startswith("any.csv: ")
    else:
        assert all(sum(row) == 1 for row in chain.matrix)


def test_a_state_called_all_is_read_once_it_is_quoted(read):
    chain = read(",none,some,'all'\nnone,0,1,0\nsome,1,0,0\n'all',0,0,1")
    assert chain.absorbing_states == ("all",)


def test_a_separator_that_is_given_is_used_and_its_failure_names_a_cell(read):
    assert read("1", separator=",") == MarkovChain([[1]])
    with pytest.raises(ModelError, match="A3.*separator="):
        read("Year,2020\n0 1\n1 0", separator=",")


def test_an_argument_of_the_wrong_type_is_a_model_error(tmp_path):
    CLEAN.to_csv(path := tmp_path / "m.csv")
    for options in ({"encoding": 1252}, {"separator": 9}):
        with pytest.raises(ModelError, match="no encoding|one character"):
            read_chain(path, **options)
    for use, name in itertools.product([read_chain, CLEAN.to_csv], [None, "a\0"]):
        with pytest.raises(ModelError, match="name of a file"):
            use(name)


@pytest.mark.parametrize(
    ("text", "states"),
    [
        ("# a,b\n0.9,0.1\n0.5,0.5", "ab"),
        ("#a,b\n0.9,0.1\n0.5,0.5", "ab"),
        ("# Weather, daily\n# a b\n9.0e-01 1.0e-01\n5.0e-01 5.0e-01", "ab"),
        ("# a,b\n0.9 0.1\n0.5 0.5", "ab"),
        ("# 0,1\n0.9,0.1\n0.5,0.5", [0, 1]),
        ("#a,#b\n0.9,0.1\n0.5,0.5", ["#a", "#b"]),
        ("Year,2020\n0.9 0.1\n0.5 0.5", [0, 1]),
        ("a, b\n0.9, 0.1\n0.5, 0.5", "ab"),
        ("Weather, daily\na,0.9,0.1\nb,0.5,0.5", "ab"),
        ("Year,2020\n,a,b\na,0.9,0.1\nb,0.5,0.5\nSource: Smith, 1997", "ab"),
        ('"","V1","V2"\n"1",0.9,0.1\n"2",0.5,0.5', [1, 2]),
        ('"";"V1";"V2"\n"1";0,9;0,1\n"2";0,5;0,5', [1, 2]),
        ('"V1" "V2"\n"1" 0.9 0.1\n"2" 0.5 0.5', [1, 2]),
        ('"2" "1"\n"1" 0.1 0.9\n"2" 0.5 0.5', [1, 2]),
        ('"","2","1"\n"1",0.1,0.9\n"2",0.5,0.5', [1, 2]),
        ('"","X1","X0"\n"0",0.1,0.9\n"1",0.5,0.5', [0, 1]),
        ('"a b" "c"\n"a b" 0.9 0.1\n"c" 0.5 0.5', ["a b", "c"]),
        ('"","a","b"\n"1",0.9,0.1\n"2",0.5,0.5', "ab"),
        ('"","V1","V2"\n"a",0.9,0.1\n"b",0.5,0.5', "ab"),
        (",a,b\n0,0.9,0.1\n1,0.5,0.5", "ab"),
        (",0,1\na,0.9,0.1\nb,0.5,0.5", "ab"),
        (",To b,To a\nFrom a,0.1,0.9\nFrom b,0.5,0.5", "ab"),
        (",to_a,to_b\na,0.9,0.1\nb,0.5,0.5", "ab"),
        ("From \\ To,a,b\na,0.9,0.1\nb,0.5,0.5", "ab"),
        (",to do,to check\nto do,0.9,0.1\nto check,0.5,0.5", ["to do", "to check"]),
        (",-1,1\n-1,0.9,0.1\n1,0.5,0.5", [-1, 1]),
        ("-1,1\n0.9,0.1\n0.5,0.5", [-1, 1]),
        (",01,10\n01,0.9,0.1\n10,0.5,0.5", ["01", "10"]),
        ("01,0.9,0.1\n10,0.5,0.5", ["01", "10"]),
        ("from,0.5,1\n0.5,0.9,0.1\n1,0.5,0.5", ["0.5", "1"]),
        (",1,2+\n1,0.9,0.1\n2+,0.5,0.5", [1, "2+"]),
        (",some,all\nsome,0.9,0.1\nall,0.5,0.5", ["some", "all"]),
        (",some,all,Total\nsome,0.9,0.1,1\nall,0.5,0.5,1", ["some", "all"]),
        (",a,b,All\na,90%,10%,100%\nb,50%,50%,100%\nAll,60%,40%,100%", "ab"),
    ],
)
@pytest.mark.parametrize("normalize", [False, True])
def test_files_as_programs_and_people_write_them_are_read(read, text, states, normalize):
    assert read(text, normalize=normalize) == MarkovChain([["9/10", "1/10"], ["1/2", "1/2"]], states)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("to \\ from,a,b\na,0,1\nb,1,0", "Transpose"),
        ("Next/Current,a,b\na,0,1\nb,1,0", "Transpose"),
        (",From a,From b\nTo a,0,1\nTo b,1,0", "Transpose"),
        (",From,\n,a,b\na,0,1\nb,1,0", "Transpose"),
        (",,a,b\nTo,a,0,1\n,b,1,0", "Transpose"),
        (",a,b\na,0.9,0.5\nb,0.1,0.5", "(?i)transpose"),
        (",a,b\na,90,50\nb,10,50", "(?i)transpose|not 1"),
        ("Weather, daily\n0,1\n1,0", "title or"),
        ("Weather, daily\n0, 1\n1, 0", "title or"),
        ("# transition matrix\n0 1\n1 0", "title or"),
        ("a,b\n0,1,0\n1,0,0\n0,0,1", "title or"),
        (",a,b\na,0,1\nb,1,0\n,a,b\na,1,0\nb,0,1", "each begin a table"),
        (",a,b\na,0.5,\nb,0.5,0.5", "C2"),
        (",a,b\na,5,\nb,0,5", "C2"),
    ],
)
@pytest.mark.parametrize("normalize", [False, True])
def test_a_file_that_may_mean_another_chain_is_refused(read, text, message, normalize):
    with pytest.raises(ModelError, match=message):
        read(text, normalize=normalize)


@pytest.mark.parametrize(
    "rows", [[[5, 5, 1], [2, 5, 2], [0, 1, 9]], [["0.25", "0.25", "0.5"], [0, "0.5", "0.5"], [0, 0, 1]]]
)
def test_a_state_called_all_is_kept_when_rows_are_scaled(read, rows):
    states = ["none", "some", "all"]
    found = read(pd.DataFrame(rows, states, states).to_csv(), normalize=True)
    assert found == MarkovChain(rows, states, normalize=True)


def test_the_machines_own_code_page_comes_before_windows_1252(read, monkeypatch):
    monkeypatch.setattr(locale, "getencoding", lambda: "cp1251")
    for encoding in ("cp1251", "utf-8"):
        assert read("сухо;дождь\n0;1\n1;0", encoding).states == ("сухо", "дождь")


@pytest.mark.parametrize("spelling", ["{!r}", "{:.18e}", "{:.15g}", "{:.5E}"])  # Python, NumPy, R, Excel
def test_residue_in_a_file_is_no_arrow(read, spelling):
    above, below = spelling.format(1 - 0.7 - 0.3), spelling.format(1 - 0.9 - 0.1)
    assert read(f"0.7,0.3,{above}\n0.9,0.1,{below}\n1,0,0").transient_states == (2,)
    assert read(f"0.7,0.3,{spelling.format(1e-16 / 3)}\n1,0,0\n1,0,0").is_irreducible
    with pytest.raises(ModelError, match="negative"):
        read(f"0.7,0.3,{spelling.format(-1e-16 / 3)}\n1,0,0\n1,0,0")


@pytest.mark.parametrize(
    ("text", "states"),
    [
        ('"","out.of.work","paid"\n"paid",0.1,0.9\n"out of work",0.6,0.4', ("paid", "out of work")),
        ('"","X1","X.1"\n"-1",0.1,0.9\n"1",0.6,0.4', (-1, 1)),
        (",+1,-1\n+1,0.9,0.1\n-1,0.4,0.6", ("+1", "-1")),
    ],
)
def test_names_with_signs_or_respelled_by_r_are_states_of_one_kind(read, text, states):
    assert read(text) == MarkovChain([["0.9", "0.1"], ["0.4", "0.6"]], states)


@pytest.mark.parametrize("third", ["0.3333333333333333", "+3,333333333333333E-1", "33.33333333333333 %"])
def test_fifteen_digits_are_a_float_however_they_are_spelled(read, third):
    assert read(f"{third};2/3\n0;1") == MarkovChain([["1/3", "2/3"], [0, 1]])


def test_a_long_decimal_that_is_too_small_for_a_float_is_not_taken_for_0(read):
    with pytest.raises(ModelError, match="range of floats"):
        read("1,1.2345678901234567e-400\n1,0")


def test_a_file_that_is_slow_to_read_shows_a_clock(read, monkeypatch, capsys):
    def slowly(*arguments, load=sheets.load):
        shown = ""
        for _ in range(600):
            time.sleep(0.05)
            if "Reading: 00:" in (shown := shown + capsys.readouterr().err):
                return load(*arguments)
        pytest.fail("No clock was shown.")

    monkeypatch.setattr(sizes, "PATIENCE", 0.01)
    monkeypatch.setattr(sheets, "load", slowly)
    assert read("0,1\n1,0" + "\n" * 10**5).period == 2
