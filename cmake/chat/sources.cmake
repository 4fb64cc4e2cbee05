function(mw_add_chat_library target source)
  set(common ${source}/common)
  set(jinja jinja/lexer jinja/parser jinja/runtime jinja/string jinja/value json unicode)
  set(chat chat chat-auto-parser-generator chat-auto-parser-helpers chat-diff-analyzer chat-peg-parser jinja/caps)
  set(grammars peg-parser trie json-schema json-schema-to-grammar)
  foreach(group jinja chat grammars)
    list(TRANSFORM ${group} REPLACE "(.+)" "${common}/\\1.cpp")
  endforeach()
  file(GLOB parsers ${common}/parsers/*.cpp)
  add_library(${target} STATIC ${jinja} ${chat} ${grammars} ${parsers}
              ${CMAKE_CURRENT_FUNCTION_LIST_DIR}/support.cpp)
  target_include_directories(${target} PRIVATE ${common} ${source}/vendor ${source}/include ${source}/ggml/include)
  target_compile_options(${target} PRIVATE -O0 -w)
  set_target_properties(${target} PROPERTIES CXX_STANDARD 17 POSITION_INDEPENDENT_CODE ON
                        CXX_VISIBILITY_PRESET hidden UNITY_BUILD ON UNITY_BUILD_MODE GROUP)
  # Build time matters more than speed here. Only Jinja, which does most of the work, is optimized,
  # and the other files are compiled in three batches.
  set_source_files_properties(${jinja} PROPERTIES COMPILE_OPTIONS "-O1;-Uparse_from_tokens")
  foreach(group chat grammars parsers)
    set_source_files_properties(${${group}} PROPERTIES UNITY_GROUP ${group})
  endforeach()
  # support.cpp stands in for these, under names that a host's own llama.cpp does not have.
  foreach(name common_log_add common_log_main common_log_get_verbosity_thold common_tokenize
          common_token_to_piece common_sampling_add_grammar_triggers common_sampling_add_preserved_tokens
          common_chat_tts_norm_add_builtins regex_escape string_format string_join string_repeat
          string_replace_all string_split)
    target_compile_definitions(${target} PRIVATE ${name}=mw_${name})
  endforeach()
  # The library has no hook between parsing a template and running it, where our limits must go in.
  target_compile_definitions(${target} PRIVATE parse_from_tokens=mw_parse_with_limits)
endfunction()
