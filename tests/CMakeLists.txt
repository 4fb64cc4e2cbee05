find_package(PkgConfig REQUIRED)
pkg_check_modules(CMOCKA REQUIRED IMPORTED_TARGET cmocka)

add_library(mw_table STATIC core/table.c core/truth.c)
target_include_directories(mw_table PUBLIC core)
target_link_libraries(mw_table PUBLIC midword_core_static m)

set(names questions draws prompts output sampler session)
if(NOT APPLE) # Apple's linker cannot wrap malloc
  list(APPEND names memory)
endif()
foreach(name ${names})
  add_executable(test_${name} core/test_${name}.c)
  target_link_libraries(test_${name} mw_table PkgConfig::CMOCKA)
  add_test(${name} test_${name})
endforeach()
if(NOT APPLE)
  target_link_options(test_memory PRIVATE LINKER:--wrap=malloc,--wrap=calloc,--wrap=realloc,--wrap=free)
  target_compile_options(test_memory PRIVATE -fno-builtin)
endif()

add_executable(kernel_digest core/kernel_digest.c)
target_link_libraries(kernel_digest mw_table)
add_test(kernels kernel_digest)

if(MW_PROGRAM)
  # The tests in faces/ run these, on models that they make.
  foreach(name tree_check trunk_check)
    add_executable(${name} engine/${name}.c)
    target_link_libraries(${name} mw_api llama)
  endforeach()
  add_subdirectory(fuzz)
endif()
