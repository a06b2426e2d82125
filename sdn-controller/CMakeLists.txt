weir_layer(weir_controller PUBLIC weir_core weir_os nlohmann_json::nlohmann_json)
weir_program(weir-controller libexec/weir weir_controller weir_formats)
