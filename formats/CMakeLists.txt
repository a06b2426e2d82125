weir_layer(weir_formats PUBLIC weir_core weir_os
           PRIVATE PkgConfig::fyaml nlohmann_json::nlohmann_json $<BUILD_INTERFACE:Boost::headers>)
target_compile_definitions(weir_formats PUBLIC WEIR_VERSION="${PROJECT_VERSION}")
