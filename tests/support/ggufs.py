"""Tiny GGUF models with random weights, on our own vocabulary or on llama.cpp's real ones."""

import struct

import numpy as np
import tiny
from harness import ROOT

VOCABULARIES = ROOT / ".deps/llama.cpp/models"
U32, I32, F32, STRING, ARRAY = 4, 5, 6, 8, 9
SIZES = {0: 1, 1: 1, 2: 2, 3: 2, 4: 4, 5: 4, 6: 4, 7: 1, 10: 8, 11: 8, 12: 8}
W, H = 32, 64
CONTROL, USER_DEFINED = 3, 4

ATTENTION = {f"attn_{name}.weight": (W, W) for name in ("q", "k", "v", "output")}
FEED = {
    "attn_norm.weight": (W,),
    "ffn_norm.weight": (W,),
    "ffn_gate.weight": (H, W),
    "ffn_up.weight": (H, W),
    "ffn_down.weight": (W, H),
}
GEMMA = ATTENTION | FEED | {"post_attention_norm.weight": (W,), "post_ffw_norm.weight": (W,)}
MAMBA = {
    "attn_norm.weight": (W,),
    "ssm_in.weight": (4 * W, W),
    "ssm_conv1d.weight": (2 * W, 4),
    "ssm_conv1d.bias": (2 * W,),
    "ssm_x.weight": (4 + 2 * 16, 2 * W),
    "ssm_dt.weight": (2 * W, 4),
    "ssm_dt.bias": (2 * W,),
    "ssm_a": (2 * W, 16),
    "ssm_d": (2 * W,),
    "ssm_out.weight": (W, 2 * W),
}
CONVOLUTION = {
    "shortconv.conv.weight": (W, 3),
    "shortconv.in_proj.weight": (3 * W, W),
    "shortconv.out_proj.weight": (W, W),
}
HEAD_NORMS = {"attn_q_norm.weight": (W // 2,), "attn_k_norm.weight": (W // 2,)}
SSM = {"conv_kernel": 4, "inner_size": 2 * W, "state_size": 16, "time_step_rank": 4}
ARCHITECTURES = {
    "llama": ({}, [ATTENTION | FEED]),
    "gemma2": ({"attention.sliding_window": 8}, [GEMMA, GEMMA]),
    "mamba": ({f"ssm.{key}": value for key, value in SSM.items()}, [MAMBA, MAMBA]),
    "lfm2": (
        {"shortconv.l_cache": 3, "attention.head_count_kv": [0, 2]},
        [CONVOLUTION | FEED, ATTENTION | HEAD_NORMS | FEED],
    ),
}


def encode(value):
    """A value's type and bytes."""
    if isinstance(value, str):
        return STRING, struct.pack("<Q", len(value.encode())) + value.encode()
    if isinstance(value, list):
        kind = I32 if isinstance(value[0], int) else STRING
        return ARRAY, struct.pack("<IQ", kind, len(value)) + b"".join(encode(v)[1] for v in value)
    if isinstance(value, float):
        return F32, struct.pack("<f", value)
    return U32, struct.pack("<I", value)


def value_end(data, at, kind):
    if kind == STRING:
        return at + 8 + struct.unpack_from("<Q", data, at)[0]
    if kind != ARRAY:
        return at + SIZES[kind]
    kind, count = struct.unpack_from("<IQ", data, at)
    at += 12
    for _ in range(count):
        at = value_end(data, at, kind)
    return at


def real_tokenizer(name):
    data = (VOCABULARIES / f"ggml-vocab-{name}.gguf").read_bytes()
    keys, at = {}, 24
    for _ in range(struct.unpack_from("<Q", data, 16)[0]):
        middle = value_end(data, at, STRING)
        (kind,) = struct.unpack_from("<I", data, middle)
        key, at = data[at + 8 : middle].decode(), value_end(data, middle + 4, kind)
        if key.startswith("tokenizer."):
            keys[key] = kind, data[middle + 4 : at]
    return keys


def own_tokenizer():
    model = tiny.tokenizer_json()["model"]
    keys = {
        "model": "gpt2",
        "pre": "gpt-2",
        "tokens": list(model["vocab"]),
        "merges": [" ".join(pair) for pair in model["merges"]],
        "token_type": [1 if piece else 3 for piece in tiny.PIECES],
        "bos_token_id": 0,
        "eos_token_id": 0,
    }
    return {f"tokenizer.ggml.{key}": encode(value) for key, value in keys.items()}


def add_markers(keys, markers, type=CONTROL):
    """Appends tokens to a vocabulary."""
    lists = {"tokens": markers, "scores": [0] * len(markers), "token_type": [type] * len(markers)}
    for key, added in lists.items():
        if f"tokenizer.ggml.{key}" not in keys:
            continue
        data = keys[f"tokenizer.ggml.{key}"][1]
        kind, count = struct.unpack_from("<IQ", data)
        more = struct.pack("<IQ", kind, count + len(added)) + data[12:] + encode(added)[1][12:]
        keys[f"tokenizer.ggml.{key}"] = ARRAY, more
    return keys


def pad(data):
    return data + bytes(-len(data) % 32)


def write(path, architecture="llama", tokenizer=None):
    keys = dict(tokenizer or own_tokenizer())
    (size,) = struct.unpack_from("<Q", keys["tokenizer.ggml.tokens"][1], 4)
    own, layers = ARCHITECTURES[architecture]
    usual = {
        "block_count": len(layers),
        "context_length": 4096,
        "embedding_length": W,
        "feed_forward_length": H,
        "attention.head_count": 2,
        "attention.layer_norm_rms_epsilon": 1e-5,
    }
    keys |= {f"{architecture}.{key}": encode(value) for key, value in (usual | own).items()}
    keys |= {"general.architecture": encode(architecture), "general.file_type": encode(0)}
    last_norm = "token_embd_norm" if architecture == "lfm2" else "output_norm"
    shapes = {"token_embd.weight": (size, W), f"{last_norm}.weight": (W,)}
    shapes |= {f"blk.{i}.{n}": s for i, layer in enumerate(layers) for n, s in layer.items()}
    head = b"GGUF" + struct.pack("<IQQ", 3, len(shapes), len(keys))
    for key, (kind, value) in keys.items():
        head += encode(key)[1] + struct.pack("<I", kind) + value
    random, data = np.random.default_rng(2), b""
    for name, shape in shapes.items():
        layout = f"<I{len(shape)}QIQ"
        head += encode(name)[1] + struct.pack(layout, len(shape), *shape[::-1], 0, len(data))
        values = random.normal(len(shape) == 1, 0.3, shape).astype("f4")
        data += pad((-abs(values) if name.endswith("ssm_a") else values).tobytes())
    path.write_bytes(pad(head) + data)
    return path
