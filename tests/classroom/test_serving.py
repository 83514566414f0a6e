from courselib.classroom.serving import WIDGET_VIEW, keep_stills


def test_saving_drops_a_live_view_only_where_there_is_a_still():
    plain = {WIDGET_VIEW: {"model_id": "1"}, "text/plain": "a widget"}
    outputs = [{"data": {**plain, "image/png": "AAAA"}}, {"data": dict(plain)}, {"text": "printed"}]
    keep_stills({"type": "notebook", "content": {"cells": [{"source": "prose"}, {"outputs": outputs}]}})
    still = {"text/plain": "a widget", "image/png": "AAAA"}
    assert outputs == [{"data": still}, {"data": plain}, {"text": "printed"}]


def test_saving_leaves_other_files_alone():
    model = {"type": "file", "content": "a,b"}
    keep_stills(model, path="chain.csv")
    assert model == {"type": "file", "content": "a,b"}
