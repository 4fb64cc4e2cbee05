# llama.cpp's own tools, from the same source and with the same options as our engine.
if(MW_LLAMA_BUILD)
  add_custom_target(llama_tools
    COMMAND ${CMAKE_COMMAND} -S ${MW_LLAMA_SOURCE} -B ${MW_LLAMA_BUILD} --log-level=WARNING
            -DLLAMA_BUILD_COMMON=ON -DLLAMA_BUILD_TOOLS=ON -DLLAMA_BUILD_SERVER=ON
            -DLLAMA_USE_PREBUILT_UI=OFF -DLLAMA_OPENSSL=OFF
    COMMAND $(MAKE) -C ${MW_LLAMA_BUILD} llama-bench llama-batched-bench llama-server
    COMMAND ${CMAKE_COMMAND} -E create_symlink ${MW_LLAMA_BUILD}/bin llama)
endif()
