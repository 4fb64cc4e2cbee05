import midword
import pytest
import torch
import transformers
from harness import SMOL

INSTRUCT = f"{SMOL}-Instruct"


def load(name):
    model = transformers.AutoModelForCausalLM.from_pretrained(name, dtype=torch.float32)
    return midword.Completer(model, transformers.AutoTokenizer.from_pretrained(name))


@pytest.fixture(scope="session")
def smol():
    return load(SMOL)


@pytest.fixture(scope="session")
def instruct():
    return load(INSTRUCT)


@pytest.fixture
def small(folder):
    """The tiny model, with an empty cache."""
    return load(folder)
