"""`Completer.inline`, against the command."""

import bounds
import midword
import numpy as np
import pytest
import tiny
from harness import batch


def test_it_agrees_with_the_command(small, model):
    place = {"prompt": "in the th", "suffix": "\nof it", "input_extra": [{"text": "the end"}]}
    settings = {"min_confidence": 0, "max_tokens": 8, "count": 3, "logit_bias": [[" the", 4]]}
    ours, (theirs,) = small.inline(**place, **settings), batch("inline", [place | settings], *model)
    assert (ours.text, ours.finish_cause) == (theirs["text"], theirs["finish_cause"])
    assert ours.confidence == pytest.approx(theirs["confidence"], bounds.LOGPROB)
    assert [each.text for each in ours.alternatives] == [e["text"] for e in theirs["alternatives"]]
    assert len(ours.alternatives) == 3


def test_markers_are_found_by_name_even_if_they_are_text():
    def model(paths):
        seen.extend(b"".join(tokens[id] for id in path) for path in paths)
        rows = np.zeros((len(paths), len(tokens)))
        for row, path in zip(rows, paths, strict=True):
            row[len(tokens) - 1 if path[-1] == tiny.IDS[b"x"] else tiny.IDS[b"x"]] = 30
        return rows

    tokens, seen = [*tiny.PIECES, b"<|fim_prefix|>", b"<|fim_suffix|>", b"<|fim_middle|>"], []
    completer = midword.Completer(model, midword.Vocabulary(tokens, tiny.tokenize, bos=0))
    assert completer.inline("f(", ")", "g", min_confidence=0).text == "x"
    assert seen[-1].endswith(b"---\n\ng<|fim_prefix|><|fim_suffix|>)<|fim_middle|>f(x")


def test_a_real_model_does_not_close_what_is_closed(smol):
    assert smol.inline("with open(path) as f:\n    data = json.load(", ")").text == "f"


def test_a_project_of_names_and_texts(small, tmp_path):
    completer = midword.Completer(small.model, small.tokenizer, project={"zoo.py": "zebra_count\n"})
    assert completer.inline("x = zebr").text == "a_count"
    assert completer.suggest("x = zebr").suggestions[0].text == "a_count"
    assert completer.inline("x = zebr", filename="zoo.py").text == ""
    assert completer.inline("x = zebr", repeats=False).text == ""
    completer.project.set_file("zoo.py", "zebra_crossing\n")
    assert completer.inline("x = zebr").text == "a_crossing"
    completer.project.remove_file("zoo.py")
    with pytest.raises(ValueError, match="secrets"):
        completer.project.set_file(".env", "zebra_count\n")
    assert completer.inline("x = zebr").text == ""
    with pytest.raises(ImportError, match="full package"):
        midword.Completer(small.model, small.tokenizer, project=tmp_path)


def test_names_that_are_valid_at_the_cursor(small):
    names = ["quagga_count", "okapi_count"]
    assert "uagga" not in small.inline("x = zoo.q").text
    assert small.inline("x = zoo.q", names=names).text.startswith("uagga_count")
    assert small.suggest("x = zoo.q", names=names).suggestions[0].text == "uagga_count"
