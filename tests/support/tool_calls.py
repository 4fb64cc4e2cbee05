"""Tools to offer, real templates, and biases that make the tiny model write a reply."""

import json
import os
import re

import ggufs
import tiny
from harness import ROOT, Server

CHAT = "/v1/chat/completions"
TEMPLATES = ROOT / ".deps/llama.cpp/models/templates"
CITY = {
    "type": "object",
    "properties": {"city": {"enum": ["Oslo", "Lima"]}},
    "required": ["city"],
}
TOOLS = [
    {"type": "function", "function": {"name": "time", "description": "The time"}},
    {"type": "function", "function": {"name": "weather", "description": "Now", "parameters": CITY}},
]
OF_PROMPT = ["messages", "tools", "chat_template_kwargs"]
QUESTION = {"role": "user", "content": "Is it warm?"}

# The chat library gives no grammar for tools on these, or cannot run them at all.
WITHOUT_CALLS = re.compile(
    "-tts|SmolLM3|Qwen3-ASR|Distill-Llama|gemma-2|translategemma|granite-3.3|rwkv|Phi-3.5"
)
WITH_CALLS = sorted(p.stem for p in TEMPLATES.glob("*.jinja") if not WITHOUT_CALLS.search(p.stem))
# One of each way to write arguments.
FORMS = [
    "Qwen-Qwen2.5-7B-Instruct",
    "Qwen3.5-4B",
    "GLM-4.7-Flash",
    "deepseek-ai-DeepSeek-V3.2",
    "google-gemma-4-31B-it",
    "LFM2.5-Instruct",
    "MiniMax-M3",
    "openai-gpt-oss-120b",
]
MARKER = re.compile(
    r"<[|｜][^<>\s]+>|<\w+\|>|</?(?:think|tool_call|arg_key|arg_value)>|\[[A-Z_]{4,}\]"
)


def with_template(name):
    return ["--chat-template", TEMPLATES / f"{name}.jinja"]


def tool(name, parameters):
    function = {"name": name, "description": "A tool", "parameters": parameters}
    return {"type": "function", "function": function}


def steered(text, first=False):
    """Each token of the text follows the ones before it. If `first`, an answer starts with it."""
    ids = tiny.tokenize(text)
    follows = [[ids[: end + 1], 99] for end in range(1, len(ids))]
    return {"sequence_bias": follows + [[ids[:1], 30]] * first}


def calls_message(calls, thought=None):
    listed = [
        {
            "id": f"call0000{i + 1}",
            "type": "function",
            "function": {"name": name, "arguments": json.dumps(arguments)},
        }
        for i, (name, arguments) in enumerate(calls)
    ]
    message = {"role": "assistant", "content": "", "tool_calls": listed}
    return message | ({"reasoning_content": thought} if thought else {})


def calls_in(message):
    functions = [call["function"] for call in message.get("tool_calls", [])]
    return [(each["name"], json.loads(each["arguments"])) for each in functions]


def model_for(name, folder):
    """The flags of a tiny model that has the template, and its markers as control tokens."""
    source = (TEMPLATES / f"{name}.jinja").read_text()
    markers = sorted(set(MARKER.findall(source)) - set(tiny.CONTROLS))
    keys = ggufs.add_markers(ggufs.own_tokenizer(), markers)
    keys |= {"tokenizer.chat_template": ggufs.encode(source)}
    path = ggufs.write(folder / f"{name}.gguf", tokenizer=keys, context=16384)
    return ["-m", path, "--threads", 1, "--ctx", 16384]


class Agent(Server):
    def __init__(self, name, folder, *flags):
        super().__init__(*model_for(name, folder), *flags)
        self.name = name

    def prompt(self, body):
        return self.call("/apply-template", body)["prompt"]

    def as_the_template_writes(self, body, message):
        """The text of that message, from where the prompt for it ends."""
        more = {"messages": [*body["messages"], message], "add_generation_prompt": False}
        texts = self.prompt(body), self.prompt(body | more | {"continue_final_message": False})
        asked, answered = (text[text.rindex(QUESTION["content"]) :] for text in texts)
        shared = re.sub(r"<[^<>]*$", "", os.path.commonprefix([asked, answered]))
        opened, text = asked[len(shared) :], answered[len(shared) :]
        if opened.strip() == "<think>":  # and the template drops old thoughts
            return f"{message.get('reasoning_content', '')}</think>{text}"
        return text.partition(opened)[2] if opened and opened in text else text

    def scripted(self, body, text, ends=True, lead=3):
        """The request, with a bias under which the model writes the text and then ends. That
        starts after the last `lead` tokens of the prompt."""
        prompt = self.call("/v1/explain", {key: body[key] for key in OF_PROMPT if key in body})
        ids = self.call("/tokenize", {"content": text, "parse_special": True})["tokens"]
        ids = [*prompt["trunk"][-lead:], *ids, *tiny.ENDS[:ends]]
        biases = [[ids[:end], 40 + 2 * end] for end in range(lead + 1, len(ids) + 1)]
        return body | {"sequence_bias": biases, "temperature": 0}

    def message(self, body):
        """The one choice's, with its reason. A stream must say the same."""
        (choice,) = self.call(CHAT, body)["choices"]
        whole = choice["message"] | {"reason": choice["finish_reason"]}
        *chunks, _ = self.events(CHAT, body)
        assert all("choices" in chunk for chunk in chunks), chunks[-1]
        deltas = [chunk["choices"][0]["delta"] for chunk in chunks]
        for field in "content", "reasoning_content":
            assert "".join(delta.get(field, "") for delta in deltas) == (whole.get(field) or "")
        parts = [call for delta in deltas for call in delta.get("tool_calls", [])]
        for index, call in enumerate(whole.get("tool_calls", [])):
            own = [part["function"] for part in parts if part["index"] == index]
            joined = {key: "".join(part.get(key, "") for part in own) for key in call["function"]}
            assert joined == call["function"]
        assert chunks[-1]["choices"][0]["finish_reason"] == whole["reason"]
        return whole


# These templates drop a call from the history, or write it otherwise than the library reads it.
PYTHON_CALLS = """<|tool_call_start|>[weather(city="Oslo é", days=3), weather(city="12")]\
<|tool_call_end|>"""
ONE_CALL = re.compile("Llama-3.[123]-|gpt-oss|functionary-medium-v3.2|GigaChat")


def reply_with(server):
    """A request under which the model thinks and calls a tool, twice if it can; and those calls."""
    properties = {"city": {"type": "string"}, "days": {"type": "integer"}}
    weather = tool("weather", {"type": "object", "properties": properties, "required": ["city"]})
    body = {"messages": [QUESTION], "tools": [TOOLS[0], weather], "max_tokens": 900}
    calls = [("weather", {"city": "Oslo é", "days": 3}), ("weather", {"city": "12"})]
    calls = calls[: 1 if ONE_CALL.search(server.name) else 2]
    text = server.as_the_template_writes(body, calls_message(calls, "Hm."))
    if server.name.startswith("LFM2"):
        text = PYTHON_CALLS
    if "command-r-plus" in server.name:  # it writes an empty answer first, and indents arguments
        text = re.sub(r"\n {12}", " ", text[text.index("Action:") :])
        text = text.replace('{ "city"', '{"city"').replace("\n        }", "}")
    # A schema's JSON has a space after each colon and comma.
    text = re.sub(r'("city"|"days"):(?! )', r"\1: ", text).replace('","days"', '", "days"')
    return server.scripted(body | {"parallel_tool_calls": True}, text), calls
