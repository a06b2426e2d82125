weir_layer(weir_json PUBLIC weir_core nlohmann_json::nlohmann_json)
