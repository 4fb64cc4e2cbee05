# XGrammar's library alone. Its own build wants Python's bindings, and takes three times as long.
cmake_minimum_required(VERSION 3.18)
project(midword_xgrammar CXX)
file(GLOB_RECURSE sources ${SOURCE}/cpp/*.cc)
list(FILTER sources EXCLUDE REGEX "/tvm_ffi/|/support/logging\\.cc$")
add_library(midword_xgrammar STATIC ${sources} quiet.cpp)
target_include_directories(midword_xgrammar PRIVATE ${SOURCE}/include ${SOURCE}/3rdparty/picojson
                           ${SOURCE}/3rdparty/dlpack/include)
# In a namespace of our own, it cannot clash with a copy that a host program links.
target_compile_definitions(midword_xgrammar PRIVATE xgrammar=mw_xg NDEBUG XGRAMMAR_ENABLE_CPPTRACE=0
                           XGRAMMAR_ENABLE_INTERNAL_CHECK=0 XGRAMMAR_LOG_CUSTOMIZE=1)
set_target_properties(midword_xgrammar PROPERTIES CXX_STANDARD 17 POSITION_INDEPENDENT_CODE ON
                      CXX_VISIBILITY_PRESET hidden)
target_compile_options(midword_xgrammar PRIVATE -w -O1)

# Its converters are linked but never run, so they are built in the quickest way.
set(unused ${sources})
list(FILTER unused INCLUDE REGEX "converter_ext/")
set_source_files_properties(${unused} PROPERTIES UNITY_GROUP unused)
set_target_properties(midword_xgrammar PROPERTIES UNITY_BUILD ON UNITY_BUILD_MODE GROUP)
set(unused ${sources})
list(FILTER unused INCLUDE REGEX "_converter\\.cc|structural_tag|/testing\\.cc")
set_source_files_properties(${unused} PROPERTIES COMPILE_OPTIONS -O0)
