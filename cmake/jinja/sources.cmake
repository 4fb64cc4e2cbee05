function(mw_add_jinja target source)
  set(files lexer parser runtime string value ../json ../unicode)
  list(TRANSFORM files REPLACE "(.+)" "${source}/common/jinja/\\1.cpp")
  add_library(${target} STATIC ${files})
  target_include_directories(${target} PRIVATE ${source}/common ${source}/vendor ${source}/ggml/include)
  # Templates take a millisecond or two, so build time matters more than speed.
  target_compile_options(${target} PRIVATE -O1 -w)
  set_target_properties(${target} PROPERTIES CXX_STANDARD 17 POSITION_INDEPENDENT_CODE ON
                                             CXX_VISIBILITY_PRESET hidden)
endfunction()
