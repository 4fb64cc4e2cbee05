"""Exact completion from a language model, wherever the prompt is cut.

>>> completer = midword.Completer("HuggingFaceTB/SmolLM2-135M")
>>> completer.complete("Monday, Tuesday, Wednes", max_new_tokens=3).text
'day, Thursday'

help(midword.Completer) lists the questions, and every setting.
"""

from ._ar_sampler import ARSampler
from ._completer import Completer
from ._library import library as _library
from ._logits import filter_logits, sample_logits
from ._options import Options
from ._results import (
    Choices,
    Completion,
    Explanation,
    Inline,
    NextByte,
    NextToken,
    Score,
    Suggestions,
)
from ._vocabulary import Vocabulary

__version__: str = _library.mw_version().decode()
__all__ = [
    "ARSampler",
    "Choices",
    "Completer",
    "Completion",
    "Explanation",
    "Inline",
    "NextByte",
    "NextToken",
    "Options",
    "Score",
    "Suggestions",
    "Vocabulary",
    "filter_logits",
    "sample_logits",
]
