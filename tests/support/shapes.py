"""The keys and tensors of some architectures, at any size, and the formats of a file's mix."""

from dataclasses import dataclass, field


@dataclass
class Shapes:
    architecture: str
    keys: dict
    layers: list
    by_token: dict = field(default_factory=dict)  # the widths of tables with a row for each token
    others: dict = field(default_factory=dict)


def common_keys(width, inner, heads, key_heads):
    return {
        "context_length": 32768,
        "embedding_length": width,
        "feed_forward_length": inner,
        "attention.head_count": heads,
        "attention.head_count_kv": key_heads,
        "attention.layer_norm_rms_epsilon": 1e-6,
        "rope.freq_base": 1e6,
    }


def weights(**shapes):
    return {f"{name}.weight": shape for name, shape in shapes.items()}


def feed_forward(width, inner):
    return weights(ffn_gate=(inner, width), ffn_up=(inner, width), ffn_down=(width, inner))


def attention(width, head, heads, key_heads):
    own, shared = (head * heads, width), (head * key_heads, width)
    return weights(
        attn_norm=(width,), attn_q=own, attn_k=shared, attn_v=shared, attn_output=own[::-1]
    )


def qwen2(count, width, inner, heads):
    layer = attention(width, width // heads, heads, 2) | feed_forward(width, inner)
    layer |= {f"attn_{name}.bias": layer[f"attn_{name}.weight"][:1] for name in "qkv"}
    layers = [layer | weights(ffn_norm=(width,))] * count
    return Shapes("qwen2", common_keys(width, inner, heads, 2), layers, {"token_embd": width})


def qwen35(count, width, inner, heads, delta_heads, delta_key_heads=None):
    """Three recurrent layers, and then one of attention."""
    head, state, groups = 256, 128, delta_key_heads or delta_heads
    values, channels = state * delta_heads, state * (delta_heads + 2 * groups)
    full = attention(width, head, heads, 2)
    full |= weights(attn_q=(2 * head * heads, width), attn_q_norm=(head,), attn_k_norm=(head,))
    recurrent = {"ssm_dt.bias": (delta_heads,), "ssm_a": (delta_heads,)} | weights(
        attn_norm=(width,),
        attn_qkv=(channels, width),
        attn_gate=(values, width),
        ssm_conv1d=(channels, 4),
        ssm_alpha=(delta_heads, width),
        ssm_beta=(delta_heads, width),
        ssm_norm=(state,),
        ssm_out=(width, values),
    )
    rest = feed_forward(width, inner) | weights(post_attention_norm=(width,))
    keys = common_keys(width, inner, heads, 2) | {
        "attention.key_length": head,
        "attention.value_length": head,
        "rope.dimension_count": 64,
        "rope.dimension_sections": [11, 11, 10, 0],
        "ssm.conv_kernel": 4,
        "ssm.group_count": groups,
        "ssm.inner_size": values,
        "ssm.state_size": state,
        "ssm.time_step_rank": delta_heads,
    }
    layers = [(recurrent if (i + 1) % 4 else full) | rest for i in range(count)]
    return Shapes("qwen35", keys, layers, {"token_embd": width})


def gemma4(count, width, inner, heads, own_caches, window, period=5):
    """The last layer of each period sees all the text, with larger heads. Later layers read the
    caches of earlier ones, and are twice as wide."""
    extra, slides = 256, [(i + 1) % period > 0 for i in range(count)]
    inners = [inner if i < own_caches else 2 * inner for i in range(count)]
    norms = dict.fromkeys(
        ["post_attention_norm", "ffn_norm", "post_ffw_norm", "post_norm"], (width,)
    )
    layers = [
        attention(width, head, heads, 1)
        | feed_forward(width, own)
        | weights(attn_q_norm=(head,), attn_k_norm=(head,), **norms)
        | weights(inp_gate=(extra, width), proj=(width, extra))
        for head, own in zip((256 if each else 512 for each in slides), inners, strict=True)
    ]
    keys = common_keys(width, inners, heads, 1) | {
        "attention.shared_kv_layers": count - own_caches,
        "attention.sliding_window": window,
        "attention.sliding_window_pattern": slides,
        "embedding_length_per_layer_input": extra,
        "final_logit_softcapping": 30.0,
        "rope.freq_base_swa": 1e4,
    }
    for name in "attention.key_length", "attention.value_length", "rope.dimension_count":
        keys |= {name: 512, f"{name}_swa": 256}
    others = weights(
        per_layer_model_proj=(extra * count, width), per_layer_proj_norm=(extra,), rope_freqs=(256,)
    )
    tables = {"token_embd": width, "per_layer_token_embd": extra * count}
    return Shapes("gemma4", keys, layers, tables, others)


def format_of(name, shape, mix, count):
    """As llama.cpp's quantizer chooses. A mix may also be a list of formats, which take turns."""
    if len(shape) == 1 or "conv1d" in name:
        return "F32"
    if "model_proj" in name:
        return "F16"
    if isinstance(mix, list):
        return mix[sum(name.encode()) % len(mix)]
    if "token_embd" in name:
        return "Q6_K"
    layer, kind = int(name.split(".")[1]), name.split(".")[2]
    is_tender = not count // 8 <= layer < 7 * count // 8 or (layer - count // 8) % 3 == 2
    if mix == "Q4_K_M":
        return "Q6_K" if is_tender and kind in ("attn_v", "attn_qkv", "ffn_down") else "Q4_K"
    return mix
