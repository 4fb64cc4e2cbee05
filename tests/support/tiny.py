"""A tiny Llama with random weights: its Hugging Face folder, and its truth in double precision."""

import collections
import functools
import itertools
import json
import math
import re
import string

import numpy as np

TEXT = (
    "the theme of the other thesis is that there is nothing in the inner tin but the rest of the "
    "interest in it and then the end of the letter that the sister sent to the teachers in the "
    "north near the sea and the hills café café"
)
TEMPLATE = (
    "{% for m in messages %}<|im_start|>{{ m.role }}\n{{ m.content }}<|im_end|>\n{% endfor %}"
    "{% if add_generation_prompt %}<|im_start|>assistant\n{% endif %}"
)
CONTROLS = ["<|endoftext|>", "<|im_start|>", "<|im_end|>"]
BOS, ENDS = 0, (0, 2)
HEAD = 16  # our attention kernel takes only a `head_dim` that is a multiple of 32
WIDTH, HIDDEN, HEADS, KV_HEADS, LAYERS, CONTEXT = 64, 96, 4, 2, 2, 2048


def learn_merges():
    words = [[bytes([byte]) for byte in word.encode()] for word in re.findall(r" ?\w+", TEXT)]
    merges = []
    while pairs := collections.Counter(pair for w in words for pair in itertools.pairwise(w)):
        merges.append(pairs.most_common(1)[0][0])
        words = [merge(word, merges[-1]) for word in words]
    return merges


def merge(parts, pair):
    merged = []
    for part in parts:
        if merged and (merged[-1], part) == pair:
            merged[-1] += part
        else:
            merged.append(part)
    return merged


# So many tokens start with a space that a remote engine cannot name them all.
LETTERS = [letter.encode() for letter in string.ascii_lowercase]
MERGES = learn_merges()
for pair in [(b" ", a) for a in LETTERS] + [(b" " + a, b) for a in LETTERS[:12] for b in LETTERS]:
    if b"".join(pair) not in map(b"".join, MERGES):
        MERGES.append(pair)
PIECES = [b""] * len(CONTROLS) + [bytes([byte]) for byte in range(256)]
PIECES += dict.fromkeys(map(b"".join, MERGES))
IDS = {piece: id for id, piece in enumerate(PIECES)}
SIZE = len(PIECES)


def tokenize(text):
    ids = []
    for word in re.findall(r" ?[^\W\d_]+| ?\d+| ?(?:[^\s\w]|_)+|\s+(?!\S)|\s+", text):
        parts = [bytes([byte]) for byte in word.encode()]
        for pair in MERGES:
            parts = merge(parts, pair) if len(parts) > 1 else parts
        ids += [IDS[part] for part in parts]
    return ids


def spell(ids):
    return b"".join(PIECES[id] for id in ids)


@functools.cache
def make_weights(head):
    random = np.random.default_rng(1)
    kv_width = head * KV_HEADS
    shapes = {"model.embed_tokens": (SIZE, WIDTH), "model.norm": (WIDTH,), "lm_head": (SIZE, WIDTH)}
    for layer in range(LAYERS):
        for name, shape in {
            "input_layernorm": (WIDTH,),
            "post_attention_layernorm": (WIDTH,),
            "self_attn.q_proj": (head * HEADS, WIDTH),
            "self_attn.k_proj": (kv_width, WIDTH),
            "self_attn.v_proj": (kv_width, WIDTH),
            "self_attn.o_proj": (WIDTH, head * HEADS),
            "mlp.gate_proj": (HIDDEN, WIDTH),
            "mlp.up_proj": (HIDDEN, WIDTH),
            "mlp.down_proj": (WIDTH, HIDDEN),
        }.items():
            shapes[f"model.layers.{layer}.{name}"] = shape
    weights = {n: random.normal(len(s) == 1, 0.15, s).astype("f4") for n, s in shapes.items()}
    # One constant feature keeps the model to ASCII, so that most answers are plain text.
    weights["model.embed_tokens"][:, 0] = 1
    weights["lm_head"][:, 0] = [0 if p.isascii() and p else -8 for p in PIECES]
    for name in weights:
        if name.endswith(("o_proj", "down_proj")):
            weights[name][0] = 0
    # These values are exact in bf16 too.
    return {name: (w.view("u4") & 0xFFFF0000).view("f4") for name, w in weights.items()}


WEIGHTS = make_weights(HEAD)


def safetensors(weights, dtype):
    header, data = {}, b""
    for name, values in weights.items():
        raw = ((values.view("u4") >> 16).astype("u2") if dtype == "BF16" else values).tobytes()
        offsets = [len(data), len(data) + len(raw)]
        header[f"{name}.weight"] = {"dtype": dtype, "shape": values.shape, "data_offsets": offsets}
        data += raw
    text = json.dumps(header).encode()
    return len(text).to_bytes(8, "little") + text + data


def printable(piece):
    """How byte-level BPE writes bytes."""
    plain = [*range(33, 127), *range(161, 173), *range(174, 256)]
    moved = [byte for byte in range(256) if byte not in plain]
    return "".join(chr(byte if byte in plain else 256 + moved.index(byte)) for byte in piece)


def tokenizer_json():
    level = {"type": "ByteLevel", "add_prefix_space": False, "trim_offsets": True}
    flags = {"single_word": False, "lstrip": False, "rstrip": False, "normalized": False}
    names = CONTROLS + [printable(piece) for piece in PIECES[len(CONTROLS) :]]
    return {
        "added_tokens": [
            {"id": id, "content": name, "special": True, **flags}
            for id, name in enumerate(CONTROLS)
        ],
        "pre_tokenizer": level,
        "decoder": level,
        "model": {
            "type": "BPE",
            "vocab": {name: id for id, name in enumerate(names)},
            "merges": [[printable(a), printable(b)] for a, b in MERGES],
        },
    }


def files(dtype="F32", sharded=False, template=TEMPLATE, **changes):
    config = {
        "model_type": "llama",
        "vocab_size": SIZE,
        "hidden_size": WIDTH,
        "intermediate_size": HIDDEN,
        "num_hidden_layers": LAYERS,
        "num_attention_heads": HEADS,
        "num_key_value_heads": KV_HEADS,
        "max_position_embeddings": CONTEXT,
        "rms_norm_eps": 1e-5,
        "rope_theta": 10000.0,
        "bos_token_id": BOS,
        "eos_token_id": list(ENDS),
        "tie_word_embeddings": False,
    }
    options = {"bos_token": CONTROLS[0], "eos_token": CONTROLS[0], "chat_template": template}
    made = {
        "config.json": config | changes,
        "tokenizer.json": tokenizer_json(),
        "tokenizer_config.json": options,
    }
    weights = make_weights(changes.get("head_dim", HEAD))
    homes = {n: f"part-{i % 2}.safetensors" for i, n in enumerate(weights)} if sharded else {}
    if sharded:
        index = {f"{name}.weight": home for name, home in homes.items()}
        made["model.safetensors.index.json"] = {"weight_map": index}
    made = {name: json.dumps(value, indent=1).encode() for name, value in made.items()}
    for home in set(homes.values()) or ["model.safetensors"]:
        own = {name: values for name, values in weights.items() if homes.get(name, home) == home}
        made[home] = safetensors(own, dtype)
    return made


def write(folder, **options):
    folder.mkdir(parents=True, exist_ok=True)
    for name, data in files(**options).items():
        (folder / name).write_bytes(data)
    return folder


def norm(x, weight):
    return x / np.sqrt((x * x).mean(-1, keepdims=True) + 1e-5) * weight


def log_softmax(x):
    x = x - x.max(-1, keepdims=True)
    return x - np.log(np.exp(x).sum(-1, keepdims=True))


def attend(x, weight):
    size = len(weight("self_attn.q_proj")) // HEADS
    q, k, v = (
        (x @ weight(f"self_attn.{name}_proj").T).reshape(len(x), -1, size).swapaxes(0, 1)
        for name in "qkv"
    )
    angles = np.tile(np.outer(np.arange(len(x)), 1e4 ** -(np.arange(0, size, 2) / size)), 2)
    signs = np.repeat([-1, 1], size // 2)
    q, k = (u * np.cos(angles) + np.roll(u, size // 2, -1) * signs * np.sin(angles) for u in (q, k))
    k, v = (np.repeat(u, HEADS // KV_HEADS, 0) for u in (k, v))
    scores = np.where(np.tri(len(x)), q @ k.swapaxes(1, 2) / math.sqrt(size), -np.inf)
    mixed = (np.exp(log_softmax(scores)) @ v).swapaxes(0, 1).reshape(len(x), -1)
    return mixed @ weight("self_attn.o_proj").T


@functools.lru_cache(8192)
def logits(path, head=HEAD):
    weights = make_weights(head)
    x = weights["model.embed_tokens"][list(path)].astype(float)
    for layer in range(LAYERS):

        def weight(name, layer=layer):
            return weights[f"model.layers.{layer}.{name}"]

        x = x + attend(norm(x, weight("input_layernorm")), weight)
        h = norm(x, weight("post_attention_layernorm"))
        gate, up = h @ weight("mlp.gate_proj").T, h @ weight("mlp.up_proj").T
        x = x + (gate / (1 + np.exp(-gate)) * up) @ weight("mlp.down_proj").T
    return norm(x[-1], weights["model.norm"]) @ weights["lm_head"].T


def logprobs(path):
    return log_softmax(logits(tuple(path)))


def covers(text, trunk=(BOS,), weight=1.0):
    """Every path that just reaches the end of the bytes: its tokens, new bytes and weight."""
    for id, p in enumerate(np.exp(logprobs(trunk))):
        piece = PIECES[id]
        if piece.startswith(text):
            yield (*trunk, id), piece[len(text) :], weight * p
        elif piece and text.startswith(piece):
            yield from covers(text[len(piece) :], (*trunk, id), weight * p)


def mass(text):
    return sum(weight for _, _, weight in covers(text))


def next_bytes(text):
    """The 256 bytes and the end, summed over every spelling of the text."""
    found = np.zeros(257)
    for path, new, weight in covers(text):
        for _, more, share in [(None, new, weight)] if new else covers(b"", path, weight):
            found[more[0] if more else 256] += share
    return found / found.sum()


def greedy(path, count, edit=lambda row, history: row):
    path, start = list(path), len(path)
    while len(path) < start + count and (len(path) == start or path[-1] not in ENDS):
        path.append(int(edit(logits(tuple(path)).copy(), path).argmax()))
    return [id for id in path[start:] if id not in ENDS]


def script(lead, text):
    """Settings that make the model write `text`, byte by byte, after the bytes or ids of `lead`."""
    ids = [IDS[part.encode()] if isinstance(part, str) else part for part in [*lead, *text]]
    ends = range(len(lead) + 1, len(ids) + 1)
    return {"sequence_bias": [[ids[:end], 30 + 2 * end] for end in ends]}
