weir_layer(weir_experiments PUBLIC weir_core weir_formats
           PRIVATE nlohmann_json::nlohmann_json Boost::headers)
weir_embed(weir_experiments weir_report_page ${CMAKE_CURRENT_SOURCE_DIR}/report/page.html)
weir_embed(weir_experiments weir_report_script ${CMAKE_CURRENT_SOURCE_DIR}/report/page.js)
weir_embed(weir_experiments weir_chart_script ${DYGRAPHS_DIR}/dygraph.min.js)
weir_embed(weir_experiments weir_chart_style ${DYGRAPHS_DIR}/dygraph.min.css)
