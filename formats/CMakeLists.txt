weir_layer(weir_formats EXCEPT chakra dumps PUBLIC weir_core weir_os
           PRIVATE PkgConfig::fyaml nlohmann_json::nlohmann_json $<BUILD_INTERFACE:Boost::headers>)
target_compile_definitions(weir_formats PUBLIC WEIR_VERSION="${PROJECT_VERSION}")

weir_part(weir_dumps dumps PUBLIC weir_formats PRIVATE weir_json ZLIB::ZLIB Boost::headers)

# Apart, so that a program that reads scenarios needs no protobuf.
set(generated ${CMAKE_CURRENT_BINARY_DIR}/generated)
file(MAKE_DIRECTORY ${generated})
add_custom_command(OUTPUT ${generated}/trace.pb.cc ${generated}/trace.pb.h
                   COMMAND ${PROTOC} --cpp_out=${generated} trace.proto
                   WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR}/chakra
                   DEPENDS chakra/trace.proto VERBATIM)
add_custom_target(weir_chakra_messages DEPENDS ${generated}/trace.pb.cc)
weir_part(weir_chakra chakra PUBLIC weir_formats PRIVATE weir_json PkgConfig::protobuf ZLIB::ZLIB)
target_include_directories(weir_chakra SYSTEM PRIVATE ${generated})
add_dependencies(weir_chakra weir_chakra_messages)
