# The library with its engine and models.
enable_language(CXX)
set(CMAKE_CXX_STANDARD 17)
find_package(Threads REQUIRED)
find_package(PkgConfig REQUIRED)
pkg_check_modules(MW_JANSSON REQUIRED IMPORTED_TARGET GLOBAL jansson>=2.13)

set(MW_LLAMA_COMMIT f5e6915c28f10330885fcb9243a93ae98d3115ab)
set_source_files_properties(src/engine/llama/devices.c PROPERTIES
                            COMPILE_DEFINITIONS MW_LLAMA_COMMIT="${MW_LLAMA_COMMIT}")

# A host project's llama.cpp comes first, then an installed one, then the pinned one.
if(NOT TARGET llama AND NOT MW_PORTABLE AND NOT MW_PINNED_LLAMA)
  find_package(llama 1.0 CONFIG QUIET)
endif()
if(NOT TARGET llama)
  set(MW_PINNED_LLAMA ON CACHE BOOL "Build the pinned llama.cpp even if one is installed" FORCE)
  include(cmake/PinnedLlama.cmake)
  mw_build_pinned_llama()
  set(llama_DIR ${MW_LLAMA_PREFIX}/lib/cmake/llama CACHE INTERNAL "")
  set(ggml_DIR ${MW_LLAMA_PREFIX}/lib/cmake/ggml CACHE INTERNAL "")
  # Libraries found for other options would otherwise stay in the cache.
  get_cmake_property(names CACHE_VARIABLES)
  list(FILTER names INCLUDE REGEX "^(GGML|ggml|llama).*_LIBRARY$")
  foreach(name ${names})
    unset(${name} CACHE)
  endforeach()
  find_package(llama 1.0 CONFIG REQUIRED)
endif()

# ggml's package leaves these out unless it is all static.
if(TARGET ggml::ggml-cuda AND NOT GGML_SHARED_LIB AND NOT GGML_STATIC)
  set(MW_STATIC_CUDA ON)
  find_package(CUDAToolkit REQUIRED)
  set_property(TARGET ggml::ggml-cuda APPEND PROPERTY INTERFACE_LINK_LIBRARIES
               CUDA::cudart CUDA::cublas CUDA::cublasLt)
endif()

# sets.c calls each of these only on a CPU that has its instructions. They are optimized in any
# kind of build, as the pinned llama.cpp is.
function(mw_compile_kernels set)
  set_source_files_properties(src/kernels/${set}.c PROPERTIES COMPILE_OPTIONS "-O2;${ARGN}")
endfunction()
if(CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|amd64|AMD64")
  mw_compile_kernels(avx2 -mavx2 -mfma -mf16c)
  mw_compile_kernels(avx512 -mavx512f -mavx512bw -mavx512vnni -mfma)
elseif(CMAKE_SYSTEM_PROCESSOR MATCHES "aarch64|arm64")
  mw_compile_kernels(neon -march=armv8.2-a+dotprod)
endif()

file(GLOB_RECURSE engine_sources CONFIGURE_DEPENDS src/hub/*.c src/import/*.c src/kernels/*.c
     src/engine/*.c src/engine/*.cpp src/chat/*.c src/chat/*.cpp src/model/*.c)
set(system_libraries PkgConfig::MW_JANSSON Threads::Threads ${CMAKE_DL_LIBS})
set(MW_PC_REQUIRES jansson)
if(MW_CURL)
  find_package(CURL 7.66 REQUIRED)
  find_package(OpenSSL REQUIRED COMPONENTS Crypto)
  list(APPEND system_libraries CURL::libcurl OpenSSL::Crypto)
  string(APPEND MW_PC_REQUIRES " libcurl libcrypto")
  add_compile_definitions(MW_WITH_CURL)
  list(FILTER engine_sources EXCLUDE REGEX "/hub/offline\\.c$")
else()
  list(FILTER engine_sources EXCLUDE REGEX "/(transfer|client|download|vllm/[a-z]*)\\.c$")
endif()
if(MW_UTF8PROC)
  pkg_check_modules(MW_UTF8PROC_LIB REQUIRED IMPORTED_TARGET GLOBAL libutf8proc)
  list(APPEND system_libraries PkgConfig::MW_UTF8PROC_LIB)
  string(APPEND MW_PC_REQUIRES " libutf8proc")
  add_compile_definitions(MW_WITH_UTF8PROC)
endif()

# An installed llama.cpp comes without its Jinja engine, which only its source has.
if(MW_JINJA AND NOT MW_LLAMA_SOURCE AND EXISTS "${llama.cpp_SOURCE_DIR}/common/jinja")
  set(MW_LLAMA_SOURCE ${llama.cpp_SOURCE_DIR})
  include(cmake/jinja/sources.cmake)
  mw_add_jinja(midword_jinja ${MW_LLAMA_SOURCE})
  set(MW_JINJA_LIBRARY midword_jinja)
endif()
if(MW_JINJA AND MW_LLAMA_SOURCE)
  list(FILTER engine_sources EXCLUDE REGEX "/chat/guess\\.c$")
  list(APPEND system_libraries $<BUILD_INTERFACE:${MW_JINJA_LIBRARY}>)
  set_source_files_properties(src/chat/jinja.cpp PROPERTIES
                              COMPILE_OPTIONS "-isystem;${MW_LLAMA_SOURCE}/common;-O1")
else()
  set(MW_JINJA_LIBRARY "")
  list(FILTER engine_sources EXCLUDE REGEX "/chat/jinja\\.cpp$")
endif()

if(MW_XGRAMMAR)
  include(cmake/PinnedXGrammar.cmake)
  mw_build_pinned_xgrammar()
  list(APPEND system_libraries $<BUILD_INTERFACE:${MW_XGRAMMAR_LIBRARY}>)
  set_source_files_properties(src/engine/xgrammar/compiler.cpp PROPERTIES COMPILE_OPTIONS
    "-isystem${MW_XGRAMMAR_SOURCE}/include;-isystem${MW_XGRAMMAR_SOURCE}/3rdparty/dlpack/include"
    COMPILE_DEFINITIONS xgrammar=mw_xg)
  add_compile_definitions(MW_WITH_XGRAMMAR)
else()
  list(FILTER engine_sources EXCLUDE REGEX "/xgrammar/compiler\\.cpp$")
endif()

add_library(mw_engine_objects OBJECT ${engine_sources})
target_link_libraries(mw_engine_objects PRIVATE llama ${system_libraries})
mw_add_libraries(midword_lib midword $<TARGET_OBJECTS:mw_core_objects> $<TARGET_OBJECTS:mw_engine_objects>)
foreach(target midword_lib midword_lib_static)
  target_link_libraries(${target} PRIVATE llama ${system_libraries})
  set_target_properties(${target} PROPERTIES LINKER_LANGUAGE CXX)
endforeach()
