import doctest
from pathlib import Path

PAGE = Path(__file__).parents[1] / "docs" / "your-data.md"


def test_the_page_on_your_own_data_gives_the_outputs_it_shows(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    text = PAGE.read_text(encoding="utf-8").replace("```", "")
    results = doctest.DocTestRunner().run(doctest.DocTestParser().get_doctest(text, {}, PAGE.name, None, 0))
    assert results.attempted and not results.failed
