"""Runs tiny random models on CUDA, in bf16 and f32, against the CPU; counts the copies between host
and device; and times sample_logits and complete beside transformers. Without a device, it says so
and runs the same on the CPU."""

import copy
import os
import re
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import torch
import transformers
from torch.overrides import TorchFunctionMode

ROOT = Path(__file__).resolve().parents[2]
CORE = re.findall(r"src/(\w+)/\*\.c", (ROOT / "CMakeLists.txt").read_text())
DEVICE = "cuda" if torch.cuda.is_available() else "cpu"
WIDTH, TOKENS = 4096, 24
PROMPT = [0, 5, 9, 300, 17]
# In total variation. bf16 has 8 bits, and gave 0.004 on the CPU; another prompt's row gives 0.3.
BOUNDS = {torch.float32: 1e-3, torch.bfloat16: 0.05}


def build_package(folder):
    package = shutil.copytree(ROOT / "python/midword", f"{folder}/midword")
    sources = [file for name in CORE for file in (ROOT / "src" / name).rglob("*.c")]
    flags = ["-std=c11", "-O2", "-shared", "-fPIC", "-ffp-contract=off", "-D_GNU_SOURCE"]
    flags += [f"-I{ROOT}/include", f"-I{ROOT}/src", "-o", f"{package}/libmidword_core.so"]
    subprocess.run([os.environ.get("CC", "cc"), *flags, *sources, "-lm"], check=True)
    sys.path.insert(0, folder)


def tiny_models():
    sizes = {"vocab_size": WIDTH, "num_hidden_layers": 2, "num_attention_heads": 4}
    sizes |= {"hidden_size": 64, "bos_token_id": 0, "eos_token_id": 0, "initializer_range": 0.1}
    llama = transformers.LlamaConfig(**sizes, intermediate_size=128, num_key_value_heads=2)
    for config in (llama, transformers.GPT2Config(**sizes)):
        torch.manual_seed(1)
        yield transformers.AutoModelForCausalLM.from_config(config).eval()


def completer_for(model):
    pairs = [bytes([32 + n // 64, 64 + n % 64]) for n in range(WIDTH - 257)]
    tokens = [b"", *(bytes([byte]) for byte in range(256)), *pairs]
    vocabulary = midword.Vocabulary(tokens, lambda text: [1 + b for b in text.encode()], bos=0)
    return midword.Completer(model, vocabulary)


class Copies(TorchFunctionMode):
    """Counts the copies between host and device. Without a device, tensors that would be on it are
    told by their class, which every operation passes on."""

    class OnDevice(torch.Tensor):
        pass

    def __init__(self):
        super().__init__()
        self.calls = self.rows = 0

    def is_there(self, tensor):
        return tensor.is_cuda or isinstance(tensor, self.OnDevice)

    def __torch_function__(self, function, types, arguments=(), options=None):
        name, result = getattr(function, "__name__", ""), function(*arguments, **options or {})
        targets = [each for each in arguments[1:] if isinstance(each, str | torch.device)]
        # Code that means the host says "cpu"; code that means the model's place asks the model.
        goes = name == "to" and bool(targets) and targets != ["cpu"]
        comes = name in ("cpu", "tolist") or name == "to" and targets == ["cpu"]
        if (goes or comes) and self.is_there(arguments[0]) == comes:
            self.calls += 1
            self.rows += arguments[0].numel() // WIDTH
            if DEVICE == "cpu" and name != "tolist":
                return result.as_subclass(self.OnDevice if goes else torch.Tensor)
        return result


def rows_a_token(work):
    """Whole rows that cross, and all copies, for each token."""
    with Copies() as copies:
        work()
    return copies.rows / TOKENS, copies.calls / TOKENS


def check_copies(model):
    completer, ids = completer_for(model), torch.tensor([PROMPT], device=DEVICE)
    counts = {"max_new_tokens": TOKENS, "min_new_tokens": TOKENS}
    options = counts | {"custom_generate": completer.generate, "logit_bias": {7: 1.0}}
    loops = {
        "complete": lambda: completer.complete(PROMPT, **counts, logit_bias={7: 1.0}, draft=0),
        "generate": lambda: model.generate(ids, **options, pad_token_id=0),
        "generate with a ban": lambda: model.generate(
            ids, **options, pad_token_id=0, ban="zzz", draft=0
        ),
    }
    for name, work in loops.items():
        completer.clear()
        rows, calls = rows_a_token(work)
        print(f"  {name}: {rows:.2f} rows and {calls:.1f} copies a token")
        assert rows == 1, name


def check_agreement(model):
    truth = completer_for(model)
    for dtype, bound in BOUNDS.items():
        moved = copy.deepcopy(model).to(DEVICE, dtype)
        completer = completer_for(moved)
        prompts = ["Hi", "a tree of paths AB", "Hi!"]
        pairs = zip(completer.next(prompts), truth.next(prompts), strict=True)
        distance = max(np.abs(a.bytes - b.bytes).sum() / 2 for a, b in pairs)
        print(f"  {dtype}: within {distance:.2g} of the CPU at f32")
        assert distance < bound
        # Each token must be the best under the CPU's model, or all but tied with it.
        tokens = completer.complete(PROMPT, max_new_tokens=TOKENS).tokens
        rows = model(torch.tensor([PROMPT + tokens])).logits[0, len(PROMPT) - 1 : -1]
        assert (rows.max(1).values - rows[range(len(tokens)), tokens]).max() < 5 * bound


def best_time(work):
    times = []
    for _ in range(4):
        start = time.perf_counter()
        work()
        if DEVICE == "cuda":
            torch.cuda.synchronize()
        times.append(time.perf_counter() - start)
    return min(times)


def report_times(model):
    logits = torch.randn(1, 151936, device=DEVICE) * 3
    warp = transformers.TopPLogitsWarper(0.9)
    ours = best_time(lambda: midword.sample_logits(logits, top_p=0.9))
    theirs = best_time(lambda: torch.multinomial(warp(None, logits).softmax(-1), 1))
    print(f"  sample_logits: {1000 * ours:.2f} ms, and transformers' top-p {1000 * theirs:.2f}")
    completer, ids = completer_for(model), torch.tensor([PROMPT], device=DEVICE)
    counts = {"max_new_tokens": 64, "min_new_tokens": 64}
    ours = best_time(lambda: (completer.clear(), completer.complete(PROMPT, **counts)))
    theirs = best_time(lambda: model.generate(ids, **counts, pad_token_id=0))
    print(f"  complete: {1000 * ours:.0f} ms for 64 tokens, and generate {1000 * theirs:.0f}")


with tempfile.TemporaryDirectory() as scratch, torch.no_grad():
    build_package(scratch)
    import midword

    transformers.logging.set_verbosity_error()
    print(
        torch.cuda.get_device_name() if DEVICE == "cuda" else "No CUDA device: running on the CPU"
    )
    for each in tiny_models():
        print(type(each).__name__)
        check_agreement(each)
        check_copies(each.to(DEVICE))
        report_times(each)
