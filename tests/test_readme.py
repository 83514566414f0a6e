import doctest
import re
from pathlib import Path

README = Path(__file__).parents[1] / "README.md"


def test_the_readmes_python_runs_and_gives_the_outputs_it_shows(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("MPLBACKEND", "agg")
    blocks = re.findall(r"^```(?:python|pycon)\n(.*?)^```", README.read_text(encoding="utf-8"), re.M | re.S)
    assert blocks
    names = {}
    for code in blocks:
        if code.startswith(">>>"):
            session = doctest.DocTestParser().get_doctest(code, names, README.name, None, 0)
            assert doctest.DocTestRunner().run(session, clear_globs=False).failed == 0
            names = session.globs
        else:
            exec(code, names)
