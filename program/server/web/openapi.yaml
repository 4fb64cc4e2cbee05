openapi: 3.1.0
info:
  title: midword
  version: 0.4.0
  description: >-
    Exact completion wherever the prompt is cut. Null fields are ignored, and so are unknown ones,
    which our own routes name in notes. A known field that cannot be honoured gets a 400, unless it
    holds its neutral value. docs/settings.md gives the meaning and range of each setting.
  license: {name: MIT, identifier: MIT}
security: [{}, {key: []}]
paths:
  /v1/completions:
    post:
      summary: OpenAI's text completion
      requestBody: {required: true, content: {application/json: {schema: {$ref: "#/components/schemas/OpenAICompletion"}}}}
      responses:
        "200": {$ref: "#/components/responses/OpenAI"}
        default: &error {$ref: "#/components/responses/Error"}
  /v1/chat/completions: &chat
    post:
      summary: OpenAI's chat, for text and tool calls; a last message from the assistant is continued exactly
      requestBody: {required: true, content: {application/json: {schema: {$ref: "#/components/schemas/OpenAIChat"}}}}
      responses: {"200": {$ref: "#/components/responses/OpenAI"}, default: *error}
  /chat/completions: *chat
  /apply-template:
    post:
      summary: The text that the chat template makes of the messages
      requestBody: {required: true, content: {application/json: {schema: {$ref: "#/components/schemas/OpenAIChat"}}}}
      responses:
        "200": {description: The text, content: {application/json: {schema: {required: [prompt]}}}}
        default: *error
  /v1/models: &models
    get:
      summary: The one model that is served
      responses:
        "200":
          description: A list whose entry has id, object, created, owned_by and meta
          content: {application/json: {schema: {required: [object, data]}}}
        default: *error
  /models: *models
  /v1/models/{id}:
    get:
      summary: The one model that is served, whatever the id
      parameters: [{name: id, in: path, required: true, schema: {type: string}}]
      responses:
        "200": {description: The model, content: {application/json: {schema: {required: [id, object]}}}}
        default: *error
  /completion: &completion
    post:
      summary: llama-server's completion
      requestBody:
        required: true
        content:
          application/json:
            schema:
              $ref: "#/components/schemas/Llama"
              required: [prompt]
              properties: {prompt: {$ref: "#/components/schemas/Prompts"}}
      responses: {"200": {$ref: "#/components/responses/Llama"}, default: *error}
  /completions: *completion
  /infill:
    post:
      summary: llama-server's fill in the middle
      requestBody:
        required: true
        content:
          application/json:
            schema:
              $ref: "#/components/schemas/Llama"
              required: [input_prefix, input_suffix]
              properties:
                input_prefix: {type: string}
                input_suffix: {type: string}
                prompt: {description: The current line up to the cursor}
                input_extra: &extra
                  type: array
                  items: {required: [text], properties: {text: {type: string}, filename: {type: string}}}
      responses: {"200": {$ref: "#/components/responses/Llama"}, default: *error}
  /tokenize:
    post:
      summary: Text to token ids
      requestBody:
        required: true
        content:
          application/json:
            schema:
              properties:
                content: {type: string}
                prompt: {type: string, description: Another name for content}
                add_special: {type: boolean, default: false}
                add_special_tokens: {type: boolean, description: Another name for add_special}
                parse_special: {type: boolean, default: true}
                with_pieces: {type: boolean, default: false}
      responses:
        "200":
          description: Ids, or with pieces objects of id and piece
          content: {application/json: {schema: {required: [tokens]}}}
        default: *error
  /detokenize:
    post:
      summary: Token ids to text
      requestBody:
        required: true
        content: {application/json: {schema: {properties: {tokens: {$ref: "#/components/schemas/Ids"}}}}}
      responses:
        "200":
          description: The text, under two names
          content: {application/json: {schema: {required: [content, prompt]}}}
        default: *error
  /tokenizer_info:
    get:
      summary: What lm-evaluation-harness needs to tokenize remotely
      responses:
        "200":
          description: The names of BOS and EOS, and the chat template
          content: {application/json: {schema: {required: [bos_token, eos_token, chat_template]}}}
        default: *error
  /props:
    get:
      summary: The model and the defaults
      responses:
        "200":
          description: llama-server's fields, whether the model can fill in the middle, and the kernels in use
          content:
            application/json:
              schema: {required: [default_generation_settings, total_slots, model_path, build_info, fill_in_the_middle, kernels]}
        default: *error
  /health: &health
    get:
      summary: Whether the server is up; it listens only once the model is loaded
      security: []
      responses: {"200": {description: Up, content: {application/json: {schema: {required: [status]}}}}}
  /v1/health: *health
  /metrics:
    get:
      summary: Counters in Prometheus's text format
      responses: {"200": {description: The counters, content: {text/plain: {}}}, default: *error}
  /v1/next:
    post:
      summary: The distribution of the next byte, or with next_tokens or path of the next token
      requestBody: &question {required: true, content: {application/json: {schema: {$ref: "#/components/schemas/Question"}}}}
      responses:
        "200":
          description: 256 probabilities and the mass of tokens without bytes; or the likeliest tokens
          content:
            application/json:
              schema: {$ref: "#/components/schemas/Search", oneOf: [{required: [bytes, end]}, {required: [tokens, trunk, tail]}]}
        default: *error
  /v1/inline:
    post:
      summary: Ghost text for the cursor between prompt and suffix
      requestBody: *question
      responses:
        "200":
          description: The text may be empty. With a count above 1, alternatives each have text and confidence
          content: {application/json: {schema: {$ref: "#/components/schemas/Search", required: [text, confidence, finish_cause]}}}
        default: *error
  /v1/suggest:
    post:
      summary: The likeliest ways to finish the word
      requestBody: *question
      responses:
        "200":
          description: Each suggestion has text, probability (a lower bound) and upper
          content: {application/json: {schema: {$ref: "#/components/schemas/Search", required: [suggestions, proven]}}}
        default: *error
  /v1/choose:
    post:
      summary: The probability of each of the choices; with count, only the best so many
      requestBody: *question
      responses:
        "200":
          description: Each choice has text, probability, logprob and upper
          content: {application/json: {schema: {$ref: "#/components/schemas/Search", required: [choices]}}}
        default: *error
  /v1/score:
    post:
      summary: The log-probability that text follows the prompt
      requestBody: *question
      responses:
        "200":
          description: In nats; null if the text is impossible. With by, also parts
          content: {application/json: {schema: {$ref: "#/components/schemas/Search", required: [logprob, bytes, bits_per_byte]}}}
        default: *error
  /v1/explain:
    post:
      summary: The search over the prompt's end
      requestBody: *question
      responses:
        "200":
          description: Each entry of the tree has kind, parent, id, text, typed_bytes, weight and share
          content: {application/json: {schema: {$ref: "#/components/schemas/Search", required: [tree, trunk, trunk_end, tail]}}}
        default: *error
  /:
    get: {summary: The playground, security: [], responses: {"200": {description: A page, content: {text/html: {}}}}}
  /playground.js:
    get: {summary: Its script, security: [], responses: {"200": {description: A script, content: {text/javascript: {}}}}}
  /playground.css:
    get: {summary: Its style, security: [], responses: {"200": {description: A style sheet, content: {text/css: {}}}}}
  /openapi.yaml:
    get: {summary: This file, security: [], responses: {"200": {description: OpenAPI, content: {application/yaml: {}}}}}
components:
  securitySchemes:
    key: {type: http, scheme: bearer}
  responses:
    Error:
      description: >-
        400 a wrong request, 401 a wrong key, 403 a foreign Host or Origin, 404, 405, 413 too large,
        502 the remote engine failed, 503 the queue is full (with Retry-After), 504 timeout_ms passed
      content:
        application/json:
          schema:
            required: [error]
            properties: {error: {required: [message, type, code]}}
    OpenAI:
      description: OpenAI's reply; a stream has one in each event, and ends with [DONE]
      content:
        text/event-stream: {}
        application/json:
          schema:
            required: [id, object, created, model, choices, usage]
            properties:
              choices: {type: array, items: {$ref: "#/components/schemas/Search", required: [index, finish_reason, finish_cause, logprobs, seed]}}
    Llama:
      description: >-
        An object with content, tokens, stop, stop_type, stopping_word, finish_cause, truncated, tokens_predicted,
        tokens_evaluated, tokens_cached, timings, generation_settings, prompt, seed, search and cost,
        or only the response_fields; an array of them for several samples. In a stream, each sample's
        last event has stop true.
      content: {application/json: {schema: {type: [object, array]}}, text/event-stream: {}}
  schemas:
    Ids: {type: array, items: {type: integer}}
    Prompts:
      description: Text is conditioned on exactly; ids are taken as given
      anyOf:
        - {type: string}
        - {$ref: "#/components/schemas/Ids"}
        - {type: array, items: {type: [string, integer]}, contains: {type: integer}}
        - {type: array, maxItems: 128, items: {anyOf: [{type: string}, {$ref: "#/components/schemas/Ids"}]}}
    Search:
      required: [search, cost]
      properties:
        search: {required: [tail_bytes, unexplored, passes, rows, approximate]}
        cost: {required: [passes, rows, tokens]}
        notes: {type: array, items: {type: string}}
    Settings:
      description: Accepted on every route that runs the model
      type: object
      properties:
        prompt_base64: {type: string, description: For a prompt that is not UTF-8}
        chat_template_kwargs: {type: object, description: Variables for the chat template}
        n: {type: integer, minimum: 1, maximum: 128}
        # SETTINGS: the server writes one line here for each row of src/settings/table.inc
    Question:
      $ref: "#/components/schemas/Settings"
      properties:
        prompt: {anyOf: [{type: string}, {$ref: "#/components/schemas/Ids"}]}
        suffix: {type: string}
        input_extra: *extra
        filename: {type: string, description: "For inline and suggest: a label that is never opened"}
        language: {type: string, description: An editor's name for the file's language}
        names: {type: array, items: {type: string}, description: "For inline and suggest: those that are valid at the cursor"}
        text: {type: string, description: What to score}
        next_tokens: &switch {type: boolean}
        path: {$ref: "#/components/schemas/Ids"}
    OpenAI:
      $ref: "#/components/schemas/Settings"
      properties:
        model: {type: string, description: Ignored}
        echo: *switch
        stream: *switch
        stream_options: {properties: {include_usage: *switch}}
    OpenAICompletion:
      $ref: "#/components/schemas/OpenAI"
      required: [prompt]
      properties:
        prompt: {$ref: "#/components/schemas/Prompts"}
        suffix: {type: string}
        best_of: {type: integer, minimum: 0, maximum: 20}
        logprobs: {type: integer, minimum: 0, maximum: 100}
    OpenAIChat:
      $ref: "#/components/schemas/OpenAI"
      required: [messages]
      properties:
        messages:
          type: array
          minItems: 1
          items:
            required: [role]
            properties:
              role: {type: string}
              content: {type: [string, array, "null"]}
              reasoning_content: {type: string}
              tool_calls: {type: array}
              tool_call_id: {type: string}
        tools: {type: array, maxItems: 240, items: {required: [function]}}
        tool_choice: {type: [string, object], description: "auto, required, none, one function, or allowed_tools"}
        parallel_tool_calls: {type: boolean, description: "By default, whether the template writes several"}
        reasoning_format: {enum: [auto, deepseek, none], description: "With none, a thought stays in the content"}
        max_completion_tokens: {type: integer, minimum: 0}
        continue_final_message: {type: boolean, default: true}
        add_generation_prompt: {type: boolean, default: true}
        logprobs: *switch
        top_logprobs: {type: integer, minimum: 0, maximum: 20}
    Llama:
      $ref: "#/components/schemas/Settings"
      properties:
        n_predict: {type: integer, default: -1}
        n_cmpl: {type: integer, minimum: 1, maximum: 128}
        n_probs: {type: integer, minimum: 0, maximum: 100}
        n_indent: {type: integer}
        t_max_predict_ms: {type: integer}
        repeat_penalty: {type: number}
        repeat_last_n: {type: integer, minimum: 0, default: 64}
        samplers: {type: array, items: {type: string}}
        response_fields: {type: array, items: {type: string}}
        timings_per_token: *switch
        stream: *switch
