import pytest
from hypothesis import given
from hypothesis import strategies as st
from sympy import Rational

from courselib import MarkovChain, demos, examples
from courselib.demos.controls import close_tree
from courselib.demos.editor import Editor


def row(editor, i=0):
    return [str(entry) for entry in editor.value[i]]


@given(st.lists(st.tuples(st.integers(0, 3), st.integers(0, 100)), max_size=25))
def test_a_row_sums_to_exactly_one_in_short_numbers_whatever_is_dragged(moves):
    editor = Editor(MarkovChain([["1/7", "2/7", "4/7", 0]] * 4))
    for j, notch in moves:
        editor.sliders[0, j].value = notch / 100
        assert abs(editor.value[0][j] - Rational(notch, 100)) <= Rational(1, 200)
        assert sum(editor.value[0]) == 1
        assert min(editor.value[0]) >= 0
        assert max(entry.q for entry in editor.value[0]) <= 10**12
        assert [editor.sliders[0, k].value for k in range(4)] == pytest.approx(editor.value[0], abs=0.0051)
    assert row(editor, 1) == ["1/7", "2/7", "4/7", "0"]
    close_tree(editor)


def test_sliding_to_one_and_back_restores_the_row():
    editor = Editor(MarkovChain([["1/2", "1/8", "3/8"]] * 3))
    editor.sliders[0, 0].value = 1
    assert row(editor) == ["1", "0", "0"]
    editor.sliders[0, 0].value = 0.5
    assert row(editor) == ["1/2", "1/8", "3/8"]


def test_rebalancing_neither_adds_nor_removes_an_arrow():
    editor = Editor(MarkovChain([["1/2", "0.4999", "0.0001", 0]] * 4))
    editor.sliders[0, 0].value = 0.99
    assert [entry > 0 for entry in editor.value[0]] == [True, True, True, False]


def test_a_certain_step_gives_way_to_staying_put():
    demo = demos.chain_editor(examples.cycle())
    assert "period 3" in demo.view.words
    demo.controls["chain"].sliders[0, 1].value = 0.9
    assert list(demo.chain.matrix.row(1)) == [Rational(1, 10), Rational(9, 10), 0]
    assert "period 1" in demo.view.words


def test_a_whole_row_can_be_typed_in_turn():
    editor = Editor(examples.triangle())
    for j, text in enumerate(["1/2", "1/3", "1/6"]):
        editor.boxes[0, j].value = text
    assert row(editor) == ["1/2", "1/3", "1/6"]
    editor.boxes[0, 2].value = "75%"
    assert row(editor) == ["3/20", "1/10", "3/4"]


def test_a_typed_fraction_stays_exact_though_its_box_shows_it_rounded():
    editor = Editor(examples.weather())
    editor.boxes[0, 0].value = "123/997"
    assert row(editor) == ["123/997", "874/997"]
    assert editor.boxes[0, 0].value == "0.123"


@pytest.mark.parametrize("text", ["", "half", "3/2", "-1", "1/0", "<b>", "__import__('os')", "1e-400"])
def test_a_box_refuses_what_is_no_probability_and_keeps_the_chain(text):
    editor = Editor(examples.weather())
    editor.boxes[0, 1].value = text
    assert editor.chain == examples.weather()
    assert editor.boxes[0, 1].value == "1/4"
    assert "no probability" in editor.notice.value
    assert "<b>" not in editor.notice.value
    editor.boxes[0, 1].value = "0"
    assert (editor.notice.value, editor.chain.absorbing_states) == ("", ("dry",))


def test_floats_come_back_exact():
    assert demos.chain_editor(MarkovChain([[0.3, 0.7], [1 / 3, 2 / 3]])).chain.matrix[1, 0] == Rational(1, 3)


def test_eight_states_have_a_slider_for_each_entry_and_nine_have_none():
    assert len(demos.explore(examples.cycle(8)).controls["chain"].sliders) == 64
    larger = demos.explore(examples.cycle(9))
    assert larger.controls["chain"].children == ()
    assert "period 9" in larger.view.words


def test_symbols_that_leave_no_chain_clear_the_picture_until_they_do_again():
    demo = demos.chain_editor(examples.two_state(2 * examples.two_state().matrix[1, 2], "1/2"), a=0.25)
    shown = demo.screen.value
    demo.controls["chain"].named["a"].value = 0.75
    assert "<path" not in demo.screen.value
    assert "-1/2" in demo.view.words
    demo.controls["chain"].named["a"].value = 0.25
    assert demo.screen.value == shown
