"""The settings as typed keywords. scripts/python_options.py writes this file."""

import re
from collections.abc import Iterable, Mapping
from typing import Any, Literal, TypedDict

Text = str | bytes
Token = int | Text


class Options(TypedDict, total=False):
    """Settings, of which None is the default:

    temperature            0 is greedy; a cut-off, a seed or -n makes it 1
    top_k                  Keep the K likeliest tokens
    top_p                  Keep the likeliest tokens, up to this mass
    min_p                  Keep tokens at least P times as likely as the best
    typical_p              Keep the most typical tokens, up to this mass
    epsilon_cutoff         Drop tokens less likely than this
    eta_cutoff             The same, but lower where entropy is high
    temperature_last       Apply cut-offs in llama.cpp's order
    infill                 End when unsure, as llama-server's infill sampler does
    float64                Sample in double precision throughout
    repetition_penalty     Scale down the logits of tokens seen
    presence_penalty       Subtract X from each token seen
    frequency_penalty      Subtract X for each time it was seen
    penalty_window         Penalties see the last N tokens (default all)
    penalize_prompt        Off, penalties see new tokens only
    no_repeat_ngram_size   Never repeat N tokens in a row
    max_tokens             At most this many new tokens (default 64)
    min_tokens             No end token before this many
    ignore_eos             Go on past end tokens
    min_confidence         Stop at a word, before the text's chance is under P
    timeout_ms             End a request after this long
    logprobs               Report log-probabilities, with N alternatives
    prompt_logprobs        Report those of the prompt's tokens
    count                  How many to list
    conditioning           Off tokenizes the prompt as it stands
    tolerance              The share that may stay unexplored (default 0.001)
    budget                 Nodes that a search may open (default 64; 0 for all)
    tail_bytes             Sum over the spellings of at least N bytes
    bos                    Start with BOS; auto follows the model
    parse_special          Read control tokens' names as those tokens
    truncate               Drop the prompt's start, to fit it and the answer
    cache_rows             Off, each row is dropped once it is used
    fim_placement          Where the typed line goes; llama-server uses prefix
    block                  On, suggest a whole block; off, only the rest of the line
    draft                  Guess at most N tokens a pass, where it pays; 0 is off
    ahead                  Off, the next keys' answers are not computed meanwhile
    match                  How bans and phrases match; words ignores letter case
    exact_rules            Draw from the model given that all the text is valid
    top_n_sigma            Keep logits within N standard deviations of the best
    xtc_probability        This often, drop the likely tokens but the least of them
    xtc_threshold          What XTC counts as likely (default 0.1)
    dry_multiplier         Subtract this much from a token that extends a repeat
    dry_base               And X times more for each token of it (default 1.75)
    dry_allowed_length     The shortest repeat that counts (default 2)
    dry_penalty_last_n     DRY sees the last N tokens (default 64; -1 for all)
    by                     Score each word or byte too
    repeats                Off, the file's and the project's text are not mixed in
    window                 Tokens before the cursor that the model sees (default 1536)
    seed                   Make the run repeatable
    stop                   End before this string
    ban                    Never write this string
    logit_bias             Add X to an id's or a text's logit; -inf bans
    sequence_bias          Add X to the last id, after the others
    suppress_tokens        Never draw this token
    end_tokens             End at this token too
    choices                The new text is one of these
    regex                  The new text matches this
    json_schema            The new text is JSON that fits this schema
    grammar                The new text follows this grammar
    phrase_bias            Multiply the odds of a whole phrase by e to the X
    dry_sequence_breakers  No repeat spans this (default newline, colon, quote, star)
    cache_salt             Share cached work only with requests that have this salt
    max_new_tokens         transformers' name for max_tokens
    min_new_tokens         transformers' name for min_tokens
    stop_strings           transformers' name for stop
    eos_token_id           transformers' name for end_tokens
    do_sample              False is greedy, whatever else is given
    bad_words_ids          Never write these sequences of ids
    max_time               timeout_ms, in seconds
    logits_processor       transformers' processors, which edit each row
    chat_template_kwargs   Variables for the chat template
    """

    temperature: float | None
    top_k: int | None
    top_p: float | None
    min_p: float | None
    typical_p: float | None
    epsilon_cutoff: float | None
    eta_cutoff: float | None
    temperature_last: bool | None
    infill: bool | None
    float64: bool | None
    repetition_penalty: float | None
    presence_penalty: float | None
    frequency_penalty: float | None
    penalty_window: int | None
    penalize_prompt: bool | None
    no_repeat_ngram_size: int | None
    max_tokens: int | None
    min_tokens: int | None
    ignore_eos: bool | None
    min_confidence: float | None
    timeout_ms: float | None
    logprobs: int | None
    prompt_logprobs: bool | None
    count: int | None
    conditioning: Literal["exact", "off"] | bool | None
    tolerance: float | None
    budget: int | None
    tail_bytes: Literal["all"] | float | None
    bos: Literal["auto", "on", "off"] | bool | None
    parse_special: bool | None
    truncate: bool | None
    cache_rows: bool | None
    fim_placement: Literal["middle", "prefix", "off"] | bool | None
    block: bool | None
    draft: int | None
    ahead: bool | None
    match: Literal["auto", "bytes", "words"] | bool | None
    exact_rules: bool | None
    top_n_sigma: float | None
    xtc_probability: float | None
    xtc_threshold: float | None
    dry_multiplier: float | None
    dry_base: float | None
    dry_allowed_length: int | None
    dry_penalty_last_n: int | None
    by: Literal["text", "word", "byte"] | bool | None
    repeats: Literal["on", "off"] | bool | None
    window: int | None
    seed: int | None
    stop: Text | Iterable[Text] | None
    ban: Text | Iterable[Text] | None
    logit_bias: Mapping[Any, float] | None
    sequence_bias: Mapping[Any, float] | Iterable[Any] | None
    suppress_tokens: Token | Iterable[Token] | None
    end_tokens: Token | Iterable[Token] | None
    choices: Text | Iterable[Text] | None
    regex: str | re.Pattern[str] | None
    json_schema: Any
    grammar: str | None
    phrase_bias: Mapping[Any, float] | None
    dry_sequence_breakers: Text | Iterable[Text] | None
    cache_salt: str | None
    max_new_tokens: int | None
    min_new_tokens: int | None
    stop_strings: Text | Iterable[Text] | None
    eos_token_id: Token | Iterable[Token] | None
    do_sample: bool | None
    bad_words_ids: Iterable[Iterable[int]] | None
    max_time: float | None
    logits_processor: Any
    chat_template_kwargs: Mapping[str, Any] | None
