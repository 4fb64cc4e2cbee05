# Fetches and builds the pinned XGrammar, once for every build tree of midword. Its source package
# carries its own dependencies. The extra in pyproject.toml names the same version.
include(cmake/Fetching.cmake)
set(MW_XGRAMMAR_VERSION 0.2.9)
set(MW_XGRAMMAR_SHA256 87b466bca2475e29bb0323abc62c6c33cbcbcff47e5fb800a3e2099ac9620b90)

# Sets MW_XGRAMMAR_SOURCE and MW_XGRAMMAR_LIBRARY.
function(mw_build_pinned_xgrammar)
  set(name xgrammar-${MW_XGRAMMAR_VERSION})
  set(source ${MW_DEPS_DIR}/${name})
  set(build ${MW_DEPS_DIR}/${name}-library)
  file(MAKE_DIRECTORY ${MW_DEPS_DIR})
  file(LOCK ${MW_DEPS_DIR}/lock GUARD FUNCTION)
  if(NOT EXISTS ${source})
    file(REMOVE_RECURSE ${source}.partial)
    mw_unpack_sdist("Fetching XGrammar" ${source}.partial xgrammar ${MW_XGRAMMAR_VERSION}
                    ${MW_XGRAMMAR_SHA256} "")
    file(RENAME ${source}.partial/${name} ${source})
    file(REMOVE_RECURSE ${source}.partial)
  endif()
  if(NOT EXISTS ${build}/complete)
    cmake_host_system_information(RESULT cores QUERY NUMBER_OF_LOGICAL_CORES)
    mw_run_or_stop("Configuring XGrammar" ${CMAKE_COMMAND} -S ${PROJECT_SOURCE_DIR}/cmake/xgrammar
                   -B ${build} -DSOURCE=${source})
    mw_run_or_stop("Building XGrammar, once" ${CMAKE_COMMAND} --build ${build} --parallel ${cores})
    file(TOUCH ${build}/complete)
  endif()
  set(MW_XGRAMMAR_SOURCE ${source} PARENT_SCOPE)
  set(MW_XGRAMMAR_LIBRARY ${build}/libmidword_xgrammar.a PARENT_SCOPE)
endfunction()
