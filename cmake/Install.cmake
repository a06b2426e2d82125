# What is installed, and in which component. Each component is one Debian package.
set(data ${CMAKE_INSTALL_DATADIR}/weir)

# A program that is not named here goes with `weir`.
set(component_of_weir-agent weir-agent)
set(component_of_weir-init weir-lab)
set(component_of_weir-rsh weir-lab)
set(component_of_weir-ns3 weir-sim)
set(component_of_weir-sim weir-sim)
set(component_of_weir-trace weir-trace)

get_property(programs GLOBAL PROPERTY WEIR_PROGRAMS)
foreach(program ${programs})
  if(NOT DEFINED component_of_${program})
    set(component_of_${program} weir)
  endif()
  # Programs find each other as they lie in the build tree, so they do not follow GNUInstallDirs.
  get_target_property(folder ${program} RUNTIME_OUTPUT_DIRECTORY)
  cmake_path(RELATIVE_PATH folder BASE_DIRECTORY ${PROJECT_BINARY_DIR})
  install(TARGETS ${program} DESTINATION ${folder} COMPONENT ${component_of_${program}})
  # To build `weir` is to build all that is installed.
  if(NOT program STREQUAL weir)
    add_dependencies(weir ${program})
  endif()
endforeach()

# Outside the linker's paths, so that only a lab's programs find it.
install(TARGETS weir_ibverbs DESTINATION libexec/weir/verbs COMPONENT weir-lab)
add_dependencies(weir weir_ibverbs)

# Calls a function of InstallSteps.cmake when the prefix is known and the programs are built.
function(weir_install_step component step)
  list(JOIN ARGN "]] [[" arguments)
  install(CODE "include([[${PROJECT_SOURCE_DIR}/cmake/InstallSteps.cmake]])
                ${step}([[${arguments}]])" COMPONENT ${component})
endfunction()

foreach(program weir weir-agent)
  weir_install_step(${program} weir_write_manual $<TARGET_FILE:${program}> ${CMAKE_INSTALL_MANDIR}/man1)
  install(FILES packaging/completion/weir.bash RENAME ${program}
          DESTINATION ${CMAKE_INSTALL_DATADIR}/bash-completion/completions COMPONENT ${program})
  install(FILES packaging/completion/weir.zsh RENAME _${program}
          DESTINATION ${CMAKE_INSTALL_DATADIR}/zsh/site-functions COMPONENT ${program})
endforeach()

install(DIRECTORY schema experiments/scenarios experiments/policies DESTINATION ${data} COMPONENT weir)
install(DIRECTORY examples DESTINATION ${data} USE_SOURCE_PERMISSIONS COMPONENT weir)
weir_install_step(weir weir_point_examples_at_prefix ${data}/examples)
install(FILES README.md CHANGELOG.md LICENSE DESTINATION ${CMAKE_INSTALL_DOCDIR} COMPONENT weir)
install(DIRECTORY docs DESTINATION ${CMAKE_INSTALL_DOCDIR} COMPONENT weir)

weir_install_step(weir-agent weir_write_unit lib/systemd/system)
install(FILES packaging/weir-agent.default packaging/alerts.yaml packaging/dashboard.json
        DESTINATION ${data} COMPONENT weir-agent)
foreach(page agent agent-calls install keys metrics options policy switch-agent trace)
  install(FILES docs/reference/${page}.md DESTINATION ${CMAKE_INSTALL_DOCDIR}-agent
          COMPONENT weir-agent)
endforeach()

# Installs a layer, its headers and the layers under it, for find_package(Weir).
function(weir_install_layer target)
  get_target_property(is_done ${target} EXPORT_NAME)
  if(is_done)
    return()
  endif()
  string(REPLACE weir_ "" name ${target})
  set_target_properties(${target} PROPERTIES EXPORT_NAME ${name})
  install(TARGETS ${target} EXPORT WeirTargets COMPONENT libweir-dev)
  get_target_property(folder ${target} SOURCE_DIR)
  install(DIRECTORY ${folder} DESTINATION ${CMAKE_INSTALL_INCLUDEDIR}/weir COMPONENT libweir-dev
          FILES_MATCHING PATTERN *.h PATTERN examples EXCLUDE PATTERN daemon EXCLUDE
          PATTERN drivers EXCLUDE)
  get_target_property(links ${target} INTERFACE_LINK_LIBRARIES)
  list(TRANSFORM links REPLACE "^\\$<LINK_ONLY:(.*)>$" "\\1")
  list(FILTER links INCLUDE REGEX "^weir_")
  foreach(link ${links})
    weir_install_layer(${link})
  endforeach()
endfunction()

weir_install_layer(weir_ns3)
weir_install_layer(weir_formats)
target_compile_features(weir_core PUBLIC cxx_std_20)
set(package_folder ${CMAKE_INSTALL_LIBDIR}/cmake/Weir)
install(EXPORT WeirTargets NAMESPACE Weir:: DESTINATION ${package_folder} COMPONENT libweir-dev)
install(FILES cmake/WeirConfig.cmake cmake/ModuleDependencies.cmake DESTINATION ${package_folder}
        COMPONENT libweir-dev)
install(DIRECTORY ns3-scenarios/examples/ DESTINATION ${data}/ns3-example COMPONENT libweir-dev)
