# The command, with its server, manual page and completions.
# The scheduler and the editor serve only the program, so the installed libraries lack them.
file(GLOB_RECURSE editor_sources CONFIGURE_DEPENDS src/scheduler/*.c src/editor/*.c)
add_library(mw_editor STATIC ${editor_sources})
target_link_libraries(mw_editor PUBLIC midword_lib_static Threads::Threads)

file(GLOB api_sources CONFIGURE_DEPENDS program/api/*.c)
add_library(mw_api STATIC ${api_sources})
target_include_directories(mw_api PUBLIC program/api)
target_link_libraries(mw_api PUBLIC mw_editor PkgConfig::MW_JANSSON)

file(GLOB lsp_sources CONFIGURE_DEPENDS program/lsp/*.c)
add_library(mw_lsp STATIC ${lsp_sources})
target_include_directories(mw_lsp PUBLIC program/lsp)
target_link_libraries(mw_lsp PUBLIC mw_api)

file(GLOB cli_sources CONFIGURE_DEPENDS program/command/*.c program/eval/*.c program/cli/*.c)
add_library(mw_cli OBJECT ${cli_sources})
target_include_directories(mw_cli PRIVATE program/command program/eval)
target_link_libraries(mw_cli PUBLIC mw_api mw_lsp $<$<BOOL:${MW_GIT}>:PkgConfig::MW_LIBGIT2>)
add_executable(midword)
target_link_libraries(midword PRIVATE mw_cli)

# Writes a file's bytes as a C array's initializer.
function(mw_embed file)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${file})
  get_filename_component(name ${file} NAME)
  file(READ ${file} bytes HEX)
  string(REGEX REPLACE "(..)" "0x\\1," bytes "${bytes}")
  file(CONFIGURE OUTPUT ${PROJECT_BINARY_DIR}/embedded/${name}.inc CONTENT "${bytes}")
endfunction()

if(MW_SERVER)
  pkg_check_modules(MW_MICROHTTPD REQUIRED IMPORTED_TARGET libmicrohttpd>=0.9.71)
  file(GLOB assets CONFIGURE_DEPENDS program/server/web/*)
  foreach(asset ${assets})
    mw_embed(${asset})
  endforeach()
  file(GLOB server_sources CONFIGURE_DEPENDS program/server/*.c)
  add_library(mw_server STATIC ${server_sources})
  target_include_directories(mw_server PUBLIC program/server PRIVATE ${PROJECT_BINARY_DIR}/embedded)
  target_compile_definitions(mw_server INTERFACE MW_WITH_SERVER)
  target_link_libraries(mw_server PUBLIC mw_api PkgConfig::MW_MICROHTTPD Threads::Threads)
  target_link_libraries(mw_cli PUBLIC mw_server)
endif()

if(MW_INSTALL AND NOT CMAKE_CROSSCOMPILING AND NOT MW_SANITIZE)
  add_custom_command(TARGET midword POST_BUILD
    COMMAND midword --manual > midword.1
    COMMAND midword --completions bash > midword.bash
    COMMAND midword --completions zsh > _midword
    COMMAND midword --completions fish > midword.fish
    BYPRODUCTS midword.1 midword.bash _midword midword.fish)
endif()
