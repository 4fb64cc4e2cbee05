"""A stand-in for the autoregressive sampler of the UNI-D2 research code."""

from typing import TYPE_CHECKING, Any

from ._logits import sample_logits

if TYPE_CHECKING:
    import torch


class ARSampler:
    def __init__(self, config: Any, forward_process: Any = None) -> None:
        self.config, self.forward_process = config, forward_process

    def generate(
        self,
        model: Any,
        *,
        num_samples: int,
        num_steps: int | None = None,
        eps: float | None = None,
        inject_bos: bool = True,
        noise: "torch.Tensor | None" = None,
    ) -> "torch.Tensor":
        """Draws [num_samples, model.num_tokens] ids. `num_steps` and `eps` are ignored.

        With `noise`, each token is the argmax of log-softmax plus its slice of that tensor.
        """
        import torch

        shape = [num_samples, model.num_tokens - 1, model.vocab_size]
        if noise is not None and list(noise.shape) != shape:
            raise ValueError(f"noise must have shape {shape}, got {list(noise.shape)}")
        ids = torch.zeros(num_samples, model.num_tokens, dtype=torch.long, device=model.device)
        if inject_bos:
            ids[:, 0] = model.tokenizer.bos_token_id
        with torch.no_grad():
            for length in range(1, model.num_tokens):
                ids[:, length] = sample_logits(
                    model.backbone(ids[:, :length], None)[:, -1],
                    noise=None if noise is None else noise[:, length - 1],
                    suppress_tokens=model.mask_id,
                    float64=bool(self.config.sampling.use_float64),
                )
        return ids
