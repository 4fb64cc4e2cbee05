# llama.cpp's Jinja engine alone. The rest of its common library would take minutes to build.
cmake_minimum_required(VERSION 3.18)
project(midword_jinja CXX)
include(sources.cmake)
mw_add_jinja(midword_jinja ${LLAMA_SOURCE})
