"""Every request field of OpenAI, llama-server and vLLM, by what midword owes it."""

# With a value that asks for something, and one that does not.
REFUSED = {
    "adaptive_target": (0.5, -1),
    "allowed_token_ids": ([5], None),
    "audio": ({"voice": "alloy"}, None),
    "bad_words": (["the"], []),
    "chat_template": ("{{ messages }}", None),
    "dynatemp_range": (0.5, 0.0),
    "ec_transfer_params": ({"a": 1}, {}),
    "function_call": ({"name": "f"}, "none"),
    "functions": ([{"name": "f"}], []),
    "include_reasoning": (False, True),
    "include_stop_str_in_output": (True, False),
    "kv_transfer_params": ({"a": 1}, {}),
    "logprob_token_ids": ([5], []),
    "lora": ([{"id": 0, "scale": 1}], [{"id": 0, "scale": 0}]),
    "min_keep": (5, 0),
    "mirostat": (2, 0),
    "modalities": (["audio"], ["text"]),
    "moderation": ({"model": "any"}, None),
    "post_sampling_probs": (True, False),
    "preserved_tokens": (["<|im_end|>"], []),
    "prompt_embeds": ("AAAA", None),
    "reasoning_budget_tokens": (10, -1),
    "reasoning_control": (True, False),
    "reasoning_effort": ("high", "none"),
    "reasoning_format": ("deepseek-legacy", "none"),
    "repetition_detection": ({"min_count": 2}, None),
    "return_prompt_text": (True, False),
    "return_token_ids": (True, False),
    "return_token_offsets": (True, False),
    "return_tokens_as_token_ids": (True, False),
    "skip_special_tokens": (False, True),
    "thinking_token_budget": (10, None),
    "tool_choice": ("required", "none"),
    "tools": ([{"type": "function"}], []),
    "truncate_prompt_tokens": (4, None),
    "truncation_side": ("right", "left"),
    "use_beam_search": (True, False),
    "verbosity": ("low", "medium"),
    "vllm_xargs": ({"a": 1}, {}),
    "watermarking": (True, False),
    "web_search_options": ({}, None),
}

HONOURED = set(
    """add_generation_prompt add_special_tokens best_of chat_template_kwargs continue_final_message
    documents echo frequency_penalty ignore_eos include_usage logit_bias logprobs
    max_completion_tokens max_tokens messages min_p min_tokens n n_cmpl n_indent n_predict n_probs
    presence_penalty prompt prompt_logprobs repeat_last_n repeat_penalty repetition_penalty
    response_fields return_tokens samplers seed stop stop_token_ids stream stream_options suffix
    t_max_predict_ms temperature top_k top_logprobs top_p typical_p
    dry_allowed_length dry_base dry_multiplier dry_penalty_last_n dry_sequence_breakers top_n_sigma
    xtc_probability xtc_threshold grammar guided_choice guided_grammar guided_json guided_regex
    json_schema response_format structured_outputs""".split()
)

# These cannot change the answer: they concern accounts, caches, speech or pictures, or they tune
# something that a refused field would have to switch on.
HARMLESS = set(
    """adaptive_decay backend_sampling cache_prompt cfg_scale
    dynatemp_exponent flow_steps grammar_lazy
    grammar_triggers length_penalty loudness media_io_kwargs metadata mirostat_eta mirostat_tau
    mm_payload mm_processor_kwargs model n_cache_reuse n_discard n_keep parallel_tool_calls
    prediction priority prompt_cache_key prompt_cache_options prompt_cache_retention
    reasoning_budget_end_tag reasoning_budget_end_tags reasoning_budget_message
    reasoning_budget_start_tag request_id return_mm_kwargs return_progress
    routed_experts_prompt_start safety_identifier service_tier session_id
    spaces_between_special_tokens speed sse_ping_interval store stream_interval t_max_prompt_ms
    timings_per_token user verbose""".split()
)

KNOWN = REFUSED.keys() | HONOURED | HARMLESS
