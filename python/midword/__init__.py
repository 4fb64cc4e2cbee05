"""Exact completion from a language model, wherever the prompt is cut.

>>> completer = midword.Completer("HuggingFaceTB/SmolLM2-135M")
>>> completer.complete("Monday, Tuesday, Wednes", max_new_tokens=3).text
'day, Thursday'
"""

from ._ar_sampler import ARSampler
from ._completer import Completer
from ._library import library as _library
from ._logits import filter_logits, sample_logits
from ._results import Completion, Explanation, Inline, NextByte, Score, Suggestions
from ._vocabulary import Vocabulary

__version__: str = _library.mw_version().decode()
__all__ = [
    "ARSampler",
    "Completer",
    "Completion",
    "Explanation",
    "Inline",
    "NextByte",
    "Score",
    "Suggestions",
    "Vocabulary",
    "filter_logits",
    "sample_logits",
]
