/* The one table of settings. The struct, the checks, the flags, the JSON fields, OpenAPI and
 * Python all come from it. table.h says what the columns mean, and docs/development.md how to add
 * a row. mw_settings_name lists the numbers in this order, so add to their end. */

/* clang-format off */
NUMBER(temperature, MW_REAL, MW_DRAWS, .high = 1e6, .letter = 't', .argument = "T",
       .help = "0 is greedy; a cut-off, a seed or -n makes it 1")
NUMBER(top_k, MW_WHOLE, MW_DRAWS, .high = INFINITY, .implies_sampling = true, .argument = "K",
       .help = "Keep the K likeliest tokens")
NUMBER(top_p, MW_REAL, MW_DRAWS, .initial = 1, .high = 1, .implies_sampling = true, .argument = "P",
       .help = "Keep the likeliest tokens, up to this mass")
NUMBER(min_p, MW_REAL, MW_DRAWS, .high = 1, .implies_sampling = true, .argument = "P",
       .help = "Keep tokens at least P times as likely as the best")
NUMBER(typical_p, MW_REAL, MW_DRAWS, .initial = 1, .high = 1, .implies_sampling = true, .argument = "P",
       .help = "Keep the most typical tokens, up to this mass")
NUMBER(epsilon_cutoff, MW_REAL, MW_DRAWS, .high = 1, .implies_sampling = true, .argument = "P",
       .help = "Drop tokens less likely than this")
NUMBER(eta_cutoff, MW_REAL, MW_DRAWS, .high = 1, .implies_sampling = true, .argument = "P",
       .help = "The same, but lower where entropy is high")
NUMBER(temperature_last, MW_SWITCH, MW_DRAWS, .high = 1,
       .help = "Apply cut-offs in llama.cpp's order")
NUMBER(infill, MW_SWITCH, MW_DRAWS, .high = 1,
       .help = "End when unsure, as llama-server's infill sampler does")
NUMBER(float64, MW_SWITCH, MW_DRAWS, .high = 1,
       .help = "Sample in double precision throughout")
NUMBER(repetition_penalty, MW_REAL, MW_EDITS, .initial = 1, .low = 1e-3, .high = 1e3, .argument = "X",
       .help = "Scale down the logits of tokens seen")
NUMBER(presence_penalty, MW_REAL, MW_EDITS, .low = -1e3, .high = 1e3, .argument = "X",
       .help = "Subtract X from each token seen")
NUMBER(frequency_penalty, MW_REAL, MW_EDITS, .low = -1e3, .high = 1e3, .argument = "X",
       .help = "Subtract X for each time it was seen")
NUMBER(penalty_window, MW_WHOLE, MW_EDITS, .high = INFINITY, .argument = "N",
       .help = "Penalties see the last N tokens (default all)")
NUMBER(penalize_prompt, MW_SWITCH, MW_EDITS, .initial = 1, .high = 1,
       .help = "Off, penalties see new tokens only")
NUMBER(no_repeat_ngram_size, MW_WHOLE, MW_EDITS, .high = 1024, .argument = "N",
       .help = "Never repeat N tokens in a row")
NUMBER(max_tokens, MW_WHOLE, MW_WRITES, .initial = 64, .high = INFINITY, .argument = "N",
       .help = "At most this many new tokens (default 64)")
NUMBER(min_tokens, MW_WHOLE, MW_WRITES, .high = INFINITY, .argument = "N",
       .help = "No end token before this many")
NUMBER(ignore_eos, MW_SWITCH, MW_WRITES, .high = 1,
       .help = "Go on past end tokens")
NUMBER(min_confidence, MW_REAL, MW_WRITES, .high = 1, .argument = "P",
       .help = "Stop at a word, before the text's chance is under P")
NUMBER(timeout_ms, MW_REAL, MW_READS, .high = INFINITY, .argument = "MS",
       .help = "End a request after this long")
NUMBER(logprobs, MW_WHOLE, MW_WRITES, .initial = -1, .low = -1, .high = MW_MAX_ALTERNATIVES,
       .argument = "N", .help = "Report log-probabilities, with N alternatives")
NUMBER(prompt_logprobs, MW_SWITCH, MW_WRITES, .high = 1,
       .help = "Report those of the prompt's tokens")
NUMBER(count, MW_WHOLE, MW_LISTS, .initial = 5, .low = 1, .high = MW_MAX_ALTERNATIVES, .letter = 'k',
       .argument = "K", .help = "How many to list")
NUMBER(conditioning, MW_WHOLE, MW_READS, .initial = 1, .high = 1, .words = {{"exact", 1}, {"off", 0}},
       .argument = "exact|off", .help = "Off tokenizes the prompt as it stands")
NUMBER(tolerance, MW_REAL, MW_READS, .initial = 1e-3, .high = 1, .argument = "X",
       .help = "The share that may stay unexplored (default 0.001)")
NUMBER(budget, MW_WHOLE, MW_READS, .initial = 64, .high = INFINITY, .argument = "N",
       .help = "Nodes that a search may open (default 64; 0 for all)")
NUMBER(tail_bytes, MW_WHOLE, MW_READS, .high = INFINITY, .words = {{"all", INFINITY}},
       .argument = "N|all", .help = "Sum over the spellings of at least N bytes")
NUMBER(bos, MW_WHOLE, MW_READS, .initial = -1, .low = -1, .high = 1,
       .words = {{"auto", -1}, {"on", 1}, {"off", 0}},
       .argument = "auto|on|off", .help = "Start with BOS; auto follows the model")
NUMBER(parse_special, MW_SWITCH, MW_READS, .high = 1,
       .help = "Read control tokens' names as those tokens")
NUMBER(truncate, MW_SWITCH, MW_READS, .high = 1,
       .help = "Drop the prompt's start, to fit it and the answer")
NUMBER(cache_rows, MW_SWITCH, MW_READS, .initial = 1, .high = 1,
       .help = "Off, each row is dropped once it is used")
NUMBER(fim_placement, MW_WHOLE, MW_READS, .high = 2, .words = {{"middle", 0}, {"prefix", 1}, {"off", 2}},
       .argument = "middle|prefix|off", .help = "Where the typed line goes; llama-server uses prefix")
NUMBER(block, MW_SWITCH, MW_WRITES, .high = 1,
       .help = "On, suggest a whole block; off, only the rest of the line")
NUMBER(draft, MW_WHOLE, MW_WRITES, .initial = 15, .high = 63, .argument = "N",
       .help = "Guess at most N tokens a pass, where it pays; 0 is off")
NUMBER(ahead, MW_SWITCH, MW_WRITES, .initial = 1, .high = 1,
       .help = "Off, the next keys' answers are not computed meanwhile")
NUMBER(match, MW_WHOLE, MW_RULES, .initial = -1, .low = -1, .high = 1,
       .words = {{"auto", -1}, {"bytes", 0}, {"words", 1}}, .argument = "auto|bytes|words",
       .help = "How bans and phrases match; words ignores letter case")
NUMBER(exact_rules, MW_SWITCH, MW_RULES, .high = 1, .implies_sampling = true,
       .help = "Draw from the model given that all the text is valid")
NUMBER(top_n_sigma, MW_REAL, MW_DRAWS, .low = -1, .high = 1e3, .implies_sampling = true, .argument = "N",
       .help = "Keep logits within N standard deviations of the best")
NUMBER(xtc_probability, MW_REAL, MW_DRAWS, .high = 1, .implies_sampling = true, .argument = "P",
       .help = "This often, drop the likely tokens but the least of them")
NUMBER(xtc_threshold, MW_REAL, MW_DRAWS, .initial = 0.1, .high = 1, .argument = "P",
       .help = "What XTC counts as likely (default 0.1)")
NUMBER(dry_multiplier, MW_REAL, MW_EDITS, .high = 1e3, .argument = "X",
       .help = "Subtract this much from a token that extends a repeat")
NUMBER(dry_base, MW_REAL, MW_EDITS, .initial = 1.75, .low = 1, .high = 1e3, .argument = "X",
       .help = "And X times more for each token of it (default 1.75)")
NUMBER(dry_allowed_length, MW_WHOLE, MW_EDITS, .initial = 2, .high = 1024, .argument = "N",
       .help = "The shortest repeat that counts (default 2)")
NUMBER(dry_penalty_last_n, MW_WHOLE, MW_EDITS, .initial = 64, .low = -1, .high = INFINITY,
       .argument = "N", .help = "DRY sees the last N tokens (default 64; -1 for all)")
NUMBER(by, MW_WHOLE, MW_LISTS, .high = 2, .words = {{"text", 0}, {"word", 1}, {"byte", 2}},
       .argument = "text|word|byte", .help = "Score each word or byte too")
NUMBER(repeats, MW_SWITCH, MW_WRITES, .initial = 1, .high = 1, .words = {{"on", 1}, {"off", 0}},
       .help = "Off, the file's and the project's text are not mixed in")
NUMBER(window, MW_WHOLE, MW_WRITES, .initial = 1536, .low = 16, .high = 1 << 20, .argument = "N",
       .help = "Tokens before the cursor that the model sees (default 1536)")

OTHER(seed, seed, MW_SEED, MW_DRAWS, .implies_sampling = true, .argument = "N",
      .help = "Make the run repeatable")
OTHER(stop, stops, MW_STRINGS, MW_WRITES, .argument = "TEXT",
      .help = "End before this string")
OTHER(ban, bans, MW_STRINGS, MW_RULES, .argument = "TEXT",
      .help = "Never write this string")
OTHER(logit_bias, biases, MW_TOKEN_BIASES, MW_EDITS, .argument = "TOKEN=X",
      .help = "Add X to an id's or a text's logit; -inf bans")
OTHER(sequence_bias, biases, MW_SEQUENCE_BIASES, MW_EDITS, .argument = "IDS=X",
      .help = "Add X to the last id, after the others")
OTHER(suppress_tokens, biases, MW_SUPPRESSED_TOKENS, MW_EDITS, .flag = "suppress-token",
      .argument = "TOKEN", .help = "Never draw this token")
OTHER(end_tokens, end_tokens, MW_TOKENS, MW_WRITES, .flag = "end-token", .argument = "TOKEN",
      .help = "End at this token too")
OTHER(choices, choices, MW_STRINGS, MW_RULES, .argument = "TEXT",
      .help = "The new text is one of these")
OTHER(regex, regex, MW_TEXT, MW_RULES, .argument = "PATTERN",
      .help = "The new text matches this")
OTHER(json_schema, json_schema, MW_TEXT, MW_RULES, .argument = "JSON",
      .help = "The new text is JSON that fits this schema")
OTHER(grammar, grammar, MW_TEXT, MW_RULES, .argument = "GBNF",
      .help = "The new text follows this grammar")
OTHER(phrase_bias, phrases, MW_TEXT_BIASES, MW_RULES, .argument = "TEXT=X",
      .help = "Multiply the odds of a whole phrase by e to the X")
OTHER(dry_sequence_breakers, dry_breakers, MW_STRINGS, MW_EDITS, .argument = "TEXT",
      .help = "No repeat spans this (default newline, colon, quote, star)")
OTHER(cache_salt, cache_salt, MW_TEXT, MW_READS, .argument = "TEXT",
      .help = "Share cached work only with requests that have this salt")
OTHER(recognizer, recognizer.start, MW_FUNCTION, MW_RULES, .help = "The caller's rule on the text")
OTHER(hook, hook, MW_FUNCTION, MW_EDITS, .help = "The caller's edit of each row")
OTHER(noise, noise, MW_FUNCTION, MW_DRAWS, .help = "The caller's Gumbel noise")
/* clang-format on */
