# llama.cpp's own tools, from the same source and with the same options as our engine.
if(MW_LLAMA_BUILD)
  add_custom_target(llama_tools
    COMMAND ${CMAKE_COMMAND} -S ${MW_LLAMA_SOURCE} -B ${MW_LLAMA_BUILD} --log-level=WARNING
            -DLLAMA_BUILD_COMMON=ON -DLLAMA_BUILD_TOOLS=ON -DLLAMA_BUILD_SERVER=ON
            -DLLAMA_USE_PREBUILT_UI=OFF -DLLAMA_OPENSSL=OFF
    COMMAND $(MAKE) -C ${MW_LLAMA_BUILD} llama-bench llama-batched-bench llama-server
    COMMAND ${CMAKE_COMMAND} -E create_symlink ${MW_LLAMA_BUILD}/bin llama)
endif()

add_executable(bench_samplers samplers.c)
add_executable(bench_prompt_end prompt_end.c)
add_executable(bench_keys keys.c)
add_executable(bench_passes passes.c)
add_executable(bench_repeat_features repeat_features.c)
add_executable(bench_tokenize tokenize.c)
target_link_libraries(bench_keys mw_table)
if(MW_ENGINE)
  target_link_libraries(bench_samplers midword_lib_static llama)
  target_link_libraries(bench_prompt_end midword_lib_static llama)
  target_link_libraries(bench_passes midword_lib_static llama)
  target_link_libraries(bench_tokenize midword_lib_static llama)
  target_link_libraries(bench_repeat_features mw_api)
endif()
# The yardstick of one read should be as fast as this CPU allows.
target_compile_options(bench_samplers PRIVATE -march=native)
add_custom_target(benchmarks DEPENDS bench_samplers bench_prompt_end bench_keys bench_passes
                  bench_repeat_features bench_tokenize)
