import pytest

from courselib import ModelError, count_transitions, demos, examples, log_likelihood, with_memory


@pytest.fixture
def opened():
    shown = []
    yield lambda *source, **settings: shown.append(demos.text_order(*source, **settings)) or shown[-1]
    for demo in shown:
        demo.close()


@pytest.mark.parametrize(("order", "smoothing"), [(1, 0.1), (4, 0.01), (6, 1)])
def test_the_words_and_the_passage_agree_with_the_training_text(opened, order, smoothing):
    text = examples.alice()
    training, held_out = text[: len(text) * 4 // 5], text[len(text) * 4 // 5 :]
    counts = count_transitions(training, order=order)
    scores = [
        log_likelihood(counts, part, smoothing=smoothing, given=given) / (len(part) - given)
        for part, given in ((training, order), (held_out, 6))
    ]
    view = opened(order=order, smoothing=smoothing).view
    assert f"{len(counts):,} states" in view.words
    assert f"{scores[0]:.2f} per step on its training data and {scores[1]:.2f} on held-out" in view.words
    assert all(view.passage[t : t + order + 1] in training for t in range(300))


def test_the_best_order_for_a_chain_or_its_observations_is_the_true_one(opened):
    assert "order 1 predicts best" in opened(examples.weather(), order=6, smoothing=1).view.words
    echo = with_memory(lambda last: {last[0]: 0.9, 1 - last[0]: 0.1}, start=(0, 0))
    observations = [pair[1] for pair in echo.simulate({(0, 0): 1}, 3000, seed=0)]
    assert "order 2 predicts best" in opened(observations, order=6).view.words


def test_a_text_that_never_repeats_can_still_be_written_and_stays_text(opened):
    words = ["<b>", *map(str, range(60))]
    view = opened(words, order=6).view
    assert view.passage.startswith("<b> 0 1 2") and "<b>" not in view.as_html()


@pytest.mark.parametrize(
    ("source", "message"),
    [("book.txt", "name of its file"), ("a" * 300_001, "a part")],
    ids=["short", "long"],
)
def test_too_little_or_too_much_text_is_refused(source, message):
    with pytest.raises(ModelError, match=message):
        demos.text_order(source)
