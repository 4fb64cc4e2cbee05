# What the pinned dependencies share.

# Runs a command with its output in a log. scripts/logged.sh shows progress, and the log on failure.
function(mw_run_or_stop what)
  execute_process(COMMAND ${PROJECT_SOURCE_DIR}/scripts/logged.sh ${MW_DEPS_DIR}/build.log "${what}" ${ARGN}
                  RESULT_VARIABLE failed)
  if(failed)
    message(FATAL_ERROR "${what} failed")
  endif()
endfunction()

# Unpacks a folder of a Python source package into <scratch>/<package>-<version>.
function(mw_unpack_sdist what scratch package version sha256 folder)
  set(name ${package}-${version})
  # Inside a build by pip, these two would hide pip itself.
  mw_run_or_stop("${what}" ${CMAKE_COMMAND} -E env --unset=PYTHONPATH --unset=PYTHONNOUSERSITE
                 python3 -m pip download -q --no-deps --no-binary ${package} -d ${scratch}
                 ${package}==${version})
  file(SHA256 ${scratch}/${name}.tar.gz sum)
  if(NOT sum STREQUAL sha256)
    message(FATAL_ERROR "${name}.tar.gz has SHA-256 ${sum}, not ${sha256}")
  endif()
  mw_run_or_stop("Unpacking it" tar -xzf ${scratch}/${name}.tar.gz -C ${scratch} ${name}/${folder})
endfunction()
