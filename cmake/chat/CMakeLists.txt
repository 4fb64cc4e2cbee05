# llama.cpp's chat library alone. The rest of its common library would take minutes to build.
cmake_minimum_required(VERSION 3.18)
project(midword_chat CXX)
include(sources.cmake)
mw_add_chat_library(midword_chat ${LLAMA_SOURCE})
