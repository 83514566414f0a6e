import nbformat
import pytest
from nbformat.v4 import new_code_cell, new_notebook, new_output
from run_notebooks import WIDGET_VIEW, faults, refresh

DEMO = """
import ipywidgets

class Demo(ipywidgets.IntSlider):
    def _repr_mimebundle_(self, **options):
        return super()._repr_mimebundle_(**options) | {"image/svg+xml": "<svg/>"}

Demo()
"""


def write(path, *sources):
    nbformat.write(new_notebook(cells=[new_code_cell(source) for source in sources]), path)
    return path


def test_two_runs_store_the_same_bytes_with_a_still_in_the_widgets_place(tmp_path):
    first, second = (write(tmp_path / name, DEMO, "1 + 1", "1 + 1") for name in ("a.ipynb", "b.ipynb"))
    assert refresh(first) and refresh(second)
    assert first.read_bytes() == second.read_bytes()
    demo, total, again = nbformat.read(first, as_version=4).cells
    assert set(demo.outputs[0].data) == {"image/svg+xml", "text/plain"}
    assert total.outputs[0].data["text/plain"] == "2"
    assert total.id != again.id


@pytest.mark.parametrize("source", ["1 / 0", "import warnings; warnings.warn('careful')"])
def test_a_notebook_that_raises_or_warns_is_left_as_it_was(source, tmp_path):
    path = write(tmp_path / "a.ipynb", source)
    before = path.read_bytes()
    assert not refresh(path)
    assert path.read_bytes() == before


@pytest.mark.parametrize(
    ("data", "count"),
    [
        ({"text/plain": "saved to\n/home/ada/chain.csv"}, 1),
        ({"text/plain": r"C:\Users\ada\chain.csv"}, 1),
        ({"text/plain": "<Line2D at 0x7f00>"}, 1),
        ({"text/plain": "IntSlider()", WIDGET_VIEW: {"model_id": "1"}}, 1),
        ({"text/html": "<var>home/shop/</var> <img src='data:image/png;base64,A+/tmp/A'>"}, 0),
    ],
)
def test_outputs_peculiar_to_one_machine_or_kernel_are_faults(data, count):
    notebook = new_notebook(cells=[new_code_cell(outputs=[new_output("display_data", data)])])
    assert len(list(faults(notebook))) == count
