"""Tiny GGUF models with random weights, on our own vocabulary or on llama.cpp's real ones."""

import math
import struct
from pathlib import Path

import numpy as np
import tiny
from shapes import format_of

VOCABULARIES = Path(__file__).resolve().parents[2] / ".deps/llama.cpp/models"
U16, U32, I32, F32, BOOL, STRING, ARRAY = 2, 4, 5, 6, 7, 8, 9
SIZES = {0: 1, 1: 1, 2: 2, 3: 2, 4: 4, 5: 4, 6: 4, 7: 1, 10: 8, 11: 8, 12: 8}
CONTROL, USER_DEFINED = 3, 4
Q8_0, MOSTLY_Q8_0 = 8, 7


def architectures(w):
    """The keys and the layers of each, at this width. There are two heads."""
    attention = {f"attn_{name}.weight": (w, w) for name in ("q", "k", "v", "output")}
    feed = {
        "attn_norm.weight": (w,),
        "ffn_norm.weight": (w,),
        "ffn_gate.weight": (2 * w, w),
        "ffn_up.weight": (2 * w, w),
        "ffn_down.weight": (w, 2 * w),
    }
    gemma = attention | feed | {"post_attention_norm.weight": (w,), "post_ffw_norm.weight": (w,)}
    mamba = {
        "attn_norm.weight": (w,),
        "ssm_in.weight": (4 * w, w),
        "ssm_conv1d.weight": (2 * w, 4),
        "ssm_conv1d.bias": (2 * w,),
        "ssm_x.weight": (4 + 2 * 16, 2 * w),
        "ssm_dt.weight": (2 * w, 4),
        "ssm_dt.bias": (2 * w,),
        "ssm_a": (2 * w, 16),
        "ssm_d": (2 * w,),
        "ssm_out.weight": (w, 2 * w),
    }
    convolution = {
        "shortconv.conv.weight": (w, 3),
        "shortconv.in_proj.weight": (3 * w, w),
        "shortconv.out_proj.weight": (w, w),
    }
    head_norms = {"attn_q_norm.weight": (w // 2,), "attn_k_norm.weight": (w // 2,)}
    ssm = {"conv_kernel": 4, "inner_size": 2 * w, "state_size": 16, "time_step_rank": 4}
    return {
        "llama": ({}, [attention | feed]),
        "gemma2": ({"attention.sliding_window": 8}, [gemma, gemma]),
        "gemma3": (
            {"attention.sliding_window": 8, "attention.sliding_window_pattern": 2},
            [gemma | head_norms] * 4,
        ),
        "mamba": ({f"ssm.{key}": value for key, value in ssm.items()}, [mamba, mamba]),
        "lfm2": (
            {"shortconv.l_cache": 3, "attention.head_count_kv": [0, 2]},
            [convolution | feed, attention | head_norms | feed],
        ),
    }


def encode(value):
    """A value's type and bytes."""
    if isinstance(value, str):
        return STRING, struct.pack("<Q", len(value.encode())) + value.encode()
    if isinstance(value, list) and isinstance(value[0], bool):
        return ARRAY, struct.pack("<IQ", BOOL, len(value)) + bytes(value)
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
        if f"tokenizer.ggml.{key}" not in keys or not added:
            continue
        data = keys[f"tokenizer.ggml.{key}"][1]
        kind, count = struct.unpack_from("<IQ", data)
        more = struct.pack("<IQ", kind, count + len(added)) + data[12:] + encode(added)[1][12:]
        keys[f"tokenizer.ggml.{key}"] = ARRAY, more
    return keys


def pad(data):
    return data + bytes(-len(data) % 32)


def q8_0(values):
    blocks = values.reshape(-1, 32)
    scales = (abs(blocks).max(1, keepdims=True) / 127).astype("f2")
    rounded = np.round(blocks / scales).clip(-127, 127).astype("i1")
    return np.hstack([scales.view("u1"), rounded.view("u1")])


def token_count(keys):
    return struct.unpack_from("<Q", keys["tokenizer.ggml.tokens"][1], 4)[0]


def header(keys, tensors):
    """Each tensor has a shape, a type and its bytes' count."""
    head, offset = b"GGUF" + struct.pack("<IQQ", 3, len(tensors), len(keys)), 0
    for key, (kind, value) in keys.items():
        head += encode(key)[1] + struct.pack("<I", kind) + value
    for name, (shape, kind, size) in tensors.items():
        layout = f"<I{len(shape)}QIQ"
        head += encode(name)[1] + struct.pack(layout, len(shape), *shape[::-1], kind, offset)
        offset += size + -size % 32
    return pad(head)


def contents(architecture="llama", tokenizer=None, width=32, quantized=False, context=4096):
    """A tiny model's keys, and each tensor's shape, type and bytes."""
    keys = dict(tokenizer or own_tokenizer())
    size = token_count(keys)
    own, layers = architectures(width)[architecture]
    usual = {
        "block_count": len(layers),
        "context_length": context,
        "embedding_length": width,
        "feed_forward_length": 2 * width,
        "attention.head_count": 2,
        "attention.layer_norm_rms_epsilon": 1e-5,
    }
    keys |= {f"{architecture}.{key}": encode(value) for key, value in (usual | own).items()}
    file_type = MOSTLY_Q8_0 if quantized else 0
    keys |= {"general.architecture": encode(architecture), "general.file_type": encode(file_type)}
    last_norm = "token_embd_norm" if architecture == "lfm2" else "output_norm"
    shapes = {"token_embd.weight": (size, width), f"{last_norm}.weight": (width,)}
    shapes |= {f"blk.{i}.{n}": s for i, layer in enumerate(layers) for n, s in layer.items()}
    random, tensors = np.random.default_rng(2), {}
    for name, shape in shapes.items():
        kind = Q8_0 if quantized and len(shape) == 2 and shape[1] % 32 == 0 else 0
        values = random.normal(len(shape) == 1, 0.3 * 32 / width, shape).astype("f4")
        values = -abs(values) if name.endswith("ssm_a") else values
        tensors[name] = shape, kind, (q8_0(values) if kind else values).tobytes()
    return keys, tensors


def store(path, keys, tensors):
    sizes = {name: (shape, kind, len(data)) for name, (shape, kind, data) in tensors.items()}
    path.write_bytes(header(keys, sizes) + b"".join(pad(data) for *_, data in tensors.values()))
    return path


def write(path, *arguments, **options):
    return store(path, *contents(*arguments, **options))


def write_in_parts(stem, count):
    """As llama-gguf-split does: only the first part has the model's keys."""
    keys, tensors = contents()
    paths = []
    for part in range(count):
        own = {
            "split.no": (U16, struct.pack("<H", part)),
            "split.count": (U16, struct.pack("<H", count)),
            "split.tensors.count": (I32, struct.pack("<i", len(tensors))),
        }
        path = stem.with_name(f"{stem.name}-{part + 1:05}-of-{count:05}.gguf")
        share = dict(list(tensors.items())[part::count])
        paths.append(store(path, own if part else keys | own, share))
    return paths


# Each has its type, its block's weights and bytes, and where the block's scales lie. With those
# values, random bytes give weights with a mean of 0 and a spread of about 1.
FORMATS = {
    "F32": (0, 1, 4, {}),
    "F16": (1, 1, 2, {}),
    "Q4_0": (2, 32, 18, {0: 0.22}),
    "Q4_1": (3, 32, 20, {0: 0.22, 2: -1.65}),
    "Q5_0": (6, 32, 22, {0: 0.11}),
    "Q5_1": (7, 32, 24, {0: 0.11, 2: -1.7}),
    "Q8_0": (8, 32, 34, {0: 0.0135}),
    "Q4_K": (12, 256, 144, {0: 0.0039, 2: 0.029}),
    "Q5_K": (13, 256, 176, {0: 0.0019, 2: 0.029}),
    "Q6_K": (14, 256, 210, {208: 0.00073}),
    "IQ4_NL": (20, 32, 18, {0: 0.0146}),
    "IQ4_XS": (23, 256, 136, {0: 0.0008}),
}


def random_tensor(random, name, shape, kind):
    _, weights, size, scales = FORMATS[kind]
    spread = shape[-1] ** -0.5
    if not scales:
        values = (
            random.normal(1, 0.1, shape) if len(shape) == 1 else random.normal(0, spread, shape)
        )
        return (values * (-0.05 if name.endswith("ssm_a") else 1)).astype(f"f{size}")
    count = math.prod(shape) // weights * size
    blocks = random.integers(0, 2**64, count // 8 + 1, "u8").view("u1")[:count].reshape(-1, size)
    for at, scale in scales.items():
        blocks[:, at : at + 2] = np.array([scale * spread], "f2").view("u1")
    return blocks


def write_random(path, shapes, tokenizer, mix):
    """A model of these shapes, whose quantized weights are random bytes."""
    own = shapes.keys | {"block_count": len(shapes.layers)}
    keys = tokenizer | {f"{shapes.architecture}.{key}": encode(value) for key, value in own.items()}
    keys |= {"general.architecture": encode(shapes.architecture), "general.file_type": encode(15)}
    named = {f"{name}.weight": (token_count(keys), each) for name, each in shapes.by_token.items()}
    named |= {"output_norm.weight": (own["embedding_length"],)} | shapes.others
    named |= {f"blk.{i}.{n}": s for i, layer in enumerate(shapes.layers) for n, s in layer.items()}
    kinds = {name: format_of(name, shape, mix, len(shapes.layers)) for name, shape in named.items()}
    tensors = {}
    for name, shape in named.items():
        kind, weights, size, _ = FORMATS[kinds[name]]
        tensors[name] = shape, kind, math.prod(shape) // weights * size
    random = np.random.default_rng(2)
    with open(path, "wb") as file:
        file.write(header(keys, tensors))
        for name, shape in named.items():
            file.write(random_tensor(random, name, shape, kinds[name]).data)
            file.write(bytes(-file.tell() % 32))
    return path
