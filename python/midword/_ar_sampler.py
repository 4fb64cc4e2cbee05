"""A stand-in for the autoregressive sampler of the UNI-D2 research code."""

from typing import TYPE_CHECKING, Any

from ._logits import sample_logits
from ._settings import Settings, as_list, given

if TYPE_CHECKING:
    import torch


class ARSampler:
    """Sampler settings, such as `top_p`, may be given here or to `generate`."""

    def __init__(self, config: Any, forward_process: Any = None, **settings: Any) -> None:
        Settings(settings)  # checks them
        self.config, self.forward_process, self.settings = config, forward_process, settings

    def generate(
        self,
        model: Any,
        *,
        num_samples: int,
        num_steps: int | None = None,
        eps: float | None = None,
        inject_bos: bool = True,
        noise: "torch.Tensor | None" = None,
        **settings: Any,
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
        options: dict[str, Any] = {"float64": bool(self.config.sampling.use_float64)}
        options |= given(self.settings | settings)
        options["suppress_tokens"] = [model.mask_id, *as_list(options.get("suppress_tokens", []))]
        seed = options.pop("seed", None)
        with torch.no_grad():
            for length in range(1, model.num_tokens):
                ids[:, length] = sample_logits(
                    model.backbone(ids[:, :length], None)[:, -1],
                    seed=None if seed is None else seed * model.num_tokens + length,
                    input_ids=ids[:, :length] if self.settings or settings else None,
                    noise=None if noise is None else noise[:, length - 1],
                    **options,
                )
        return ids
