from fractions import Fraction

import pytest
from hypothesis import given
from hypothesis import strategies as st

from courselib import ModelError
from courselib.engine.inputs.typed import is_number, read_float, read_number


@pytest.mark.parametrize(
    ("text", "value", "digits"),
    [
        ("0.25", "1/4", 2),
        (" 0,250 ", "1/4", 3),
        ("12,5", "25/2", 3),
        ("1.250", "5/4", 4),
        ("1 / 4", "1/4", None),
        ("0.5/2", "1/4", None),
        ("-2 1/3", "-7/3", None),
        ("2½", "5/2", None),
        ("33 1/3 %", "1/3", None),
        ("25%", "1/4", 2),
        ("3.42e3", "3420", 3),
        ("\N{MINUS SIGN}3", "-3", None),
        ("2,5E\N{MINUS SIGN}01", "1/4", 2),
        ("0.0", "0", 1),
    ],
)
def test_a_typed_number_has_its_value_and_its_digits(text, value, digits):
    assert is_number(text) and read_number(text) == (Fraction(value), digits)


@pytest.mark.parametrize("text", ["1,250", "-12,500", "1,250,000", "1,250.5", "1.250,5", "1 250", "1'250"])
def test_what_may_have_a_thousands_separator_is_refused(text):
    with pytest.raises(ModelError, match="thousands"):
        read_number(text)


def test_the_caller_may_say_which_marks_are_decimal():
    assert read_number("1,250", decimal_marks=".,").value == Fraction(5, 4)
    with pytest.raises(ModelError, match="1250 or as 1.2500"):
        read_number("1.250", decimal_marks="")


@pytest.mark.parametrize("text", ["", "1/0", "2 4/3", "10²", "1,2,3", "0,1/2", "1 2", "1_0", "nan", "1e9999"])
def test_other_text_is_refused(text):
    with pytest.raises(ModelError):
        read_number(text)


@given(st.fractions() | st.decimals(-1000, 1000, places=5))
def test_what_python_prints_is_read_back(number):
    assert read_number(str(number)).value == number


@given(st.from_regex(r"[+-]?[0-9]{0,4}[.,][0-9]{4,20}(E-?[0-9]{1,2})?%?", fullmatch=True))
def test_the_quick_reading_of_a_decimal_is_the_exact_one_rounded(text):
    value, digits = read_number(text)
    assert read_float(text) == (float(value), digits)
