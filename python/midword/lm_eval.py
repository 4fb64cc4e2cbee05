"""A model for lm-evaluation-harness that reads bytes, so it does not matter where tokens split.

python -m midword.lm_eval --model midword --model_args pretrained=NAME --tasks TASK
"""

from typing import Any

from lm_eval.api.model import LM
from lm_eval.api.registry import register_model

from ._completer import Completer
from ._options import Options


@register_model("midword")
class MidwordLM(LM):  # type: ignore[misc]
    """`pretrained` is a Completer, or what makes one with the other keywords."""

    def __init__(
        self,
        pretrained: Any,
        batch_size: Any = None,
        max_batch_size: Any = None,
        device: str | None = None,
        **options: Any,
    ) -> None:
        super().__init__()
        given = isinstance(pretrained, Completer)
        self.completer: Completer = pretrained if given else Completer(pretrained, **options)
        # The harness names cuda:0 unless it is told otherwise, whether or not there is one.
        if not given and device and device != "cpu" and hasattr(self.completer.model, "to"):
            import torch

            if not device.startswith("cuda") or torch.cuda.is_available():
                self.completer = Completer(
                    self.completer.model.to(device), self.completer.tokenizer
                )

    def _is_greedy(self, prompt: str, text: str) -> bool:
        wanted, written = text.encode(), b""
        for chunk in self.completer.stream(prompt.encode(), max_tokens=len(wanted), truncate=True):
            written += chunk
            if len(written) >= len(wanted) or not wanted.startswith(written):
                break
        return written.startswith(wanted)

    def loglikelihood(self, requests: list[Any]) -> list[tuple[float, bool]]:
        return [
            (
                self.completer.score(prompt, text, truncate=True).logprob,
                self._is_greedy(prompt, text),
            )
            for prompt, text in (request.args for request in requests)
        ]

    def loglikelihood_rolling(self, requests: list[Any]) -> list[float]:
        return [self.completer.score("", each.args[0], truncate=True).logprob for each in requests]

    def generate_until(self, requests: list[Any]) -> list[str]:
        return [self._generate(*request.args) for request in requests]

    def _generate(self, prompt: str, given: dict[str, Any]) -> str:
        settings: Any = {"max_tokens": 256, "truncate": True} | given
        until = settings.pop("until", None) or []
        settings["stop"] = [text for text in ([until] if isinstance(until, str) else until) if text]
        settings["max_tokens"] = settings.pop("max_gen_toks", settings["max_tokens"])
        options: Options = settings
        return str(self.completer.complete(prompt, **options))


if __name__ == "__main__":
    from lm_eval.__main__ import cli_evaluate

    cli_evaluate()
