"""PEFT's adapters, and other ways in which a transformers model is not a plain one."""

from typing import Any


def bare_model(model: Any) -> Any:
    """The transformers model inside any wrappers. LoRA's layers are in it, and stay in use."""
    model = getattr(model, "_orig_mod", model)
    return model.get_base_model() if hasattr(model, "get_base_model") else model


def check_adapters(model: Any) -> None:
    """These kinds do part of their work in PEFT's wrapper, which a tree of paths cannot pass."""
    for config in getattr(model, "peft_config", {}).values():
        kind = config.peft_type.name
        if getattr(config, "alora_invocation_tokens", None):
            kind = "activated LoRA"
        if config.is_prompt_learning or kind in ("activated LoRA", "POLY", "XLORA"):
            raise ValueError(f"midword cannot run an adapter of the kind {kind}; LoRA works")


def adapter_state(model: Any) -> list[Any]:
    """Differs after adapters are added, chosen, scaled, switched off, merged or trained."""
    if not hasattr(model, "peft_config"):
        return []
    check_adapters(model)
    layers = [module for module in model.modules() if hasattr(module, "adapter_layer_names")]
    state: list[Any] = [0 if each.is_inference() else each._version for each in model.parameters()]
    for layer in layers:
        state += [layer.disable_adapters, *layer.active_adapters, *layer.merged_adapters]
        state += getattr(layer, "scaling", {}).items()
    return state


def input_device(model: Any) -> Any:
    """Weights that a device_map has offloaded lie on `meta` until they are used."""
    embeddings = model.get_input_embeddings()
    device = next(embeddings.parameters()).device
    if device.type != "meta":
        return device
    placed = getattr(getattr(embeddings, "_hf_hook", None), "execution_device", None)
    if placed is None:
        raise ValueError("the model's weights are on the meta device, so it cannot run")
    return placed


def usable_context(config: Any) -> int:
    """Past its original context, LongRoPE turns every position anew, which no cache survives."""
    context = max(getattr(config, "max_position_embeddings", None) or 0, 0)
    rope = getattr(config, "rope_parameters", None) or {}
    for each in [rope, *(value for value in rope.values() if isinstance(value, dict))]:
        if each.get("rope_type") == "longrope":
            context = min(context, each.get("original_max_position_embeddings", context))
    return int(context)
