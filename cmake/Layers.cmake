# Each top-level folder is a layer. Its headers are included as "weir/<folder>/...", and that path
# exists only for targets that link it, so a layer cannot use one that it has not declared.

function(_weir_publish_headers target scope)
  get_filename_component(folder ${CMAKE_CURRENT_SOURCE_DIR} NAME)
  set(root ${CMAKE_CURRENT_BINARY_DIR}/include)
  file(MAKE_DIRECTORY ${root}/weir)
  file(CREATE_LINK ${CMAKE_CURRENT_SOURCE_DIR} ${root}/weir/${folder} SYMBOLIC)
  target_include_directories(${target} ${scope} $<BUILD_INTERFACE:${root}>
                             $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
endfunction()

# Builds every .cc file of the current folder but main.cc, the examples and the folders EXCEPT.
function(weir_layer target)
  cmake_parse_arguments(arg "" "" "EXCEPT;PUBLIC;PRIVATE" ${ARGN})
  file(GLOB_RECURSE sources RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} CONFIGURE_DEPENDS *.cc)
  list(FILTER sources EXCLUDE REGEX "(^|/)(main\\.cc|examples/[^/]*)$")
  foreach(folder ${arg_EXCEPT})
    list(FILTER sources EXCLUDE REGEX "^${folder}/")
  endforeach()
  if(NOT sources)
    add_library(${target} INTERFACE)
    _weir_publish_headers(${target} INTERFACE)
    return()
  endif()
  add_library(${target} STATIC ${sources})
  _weir_publish_headers(${target} PUBLIC)
  target_link_libraries(${target} PUBLIC ${arg_PUBLIC} PRIVATE ${arg_PRIVATE})
endfunction()

# Builds a folder that its layer left out, because it links more than the rest may.
function(weir_part target folder)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${folder}/*.cc)
  list(FILTER sources EXCLUDE REGEX "/main\\.cc$")
  add_library(${target} STATIC ${sources})
  _weir_publish_headers(${target} PUBLIC)
  target_link_libraries(${target} ${ARGN})
endfunction()

# Builds the main.cc of the current folder, or of the one that FROM names, into `folder` under the
# build tree. Install.cmake gives it a package.
function(weir_program target folder)
  cmake_parse_arguments(arg "" "FROM" "" ${ARGN})
  add_executable(${target} ./${arg_FROM}/main.cc)
  target_link_libraries(${target} PRIVATE ${arg_UNPARSED_ARGUMENTS})
  set_target_properties(${target} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/${folder})
  set_property(GLOBAL APPEND PROPERTY WEIR_PROGRAMS ${target})
endfunction()
