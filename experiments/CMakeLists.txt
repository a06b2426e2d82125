weir_layer(weir_experiments PUBLIC weir_core weir_dumps
           PRIVATE weir_sim nlohmann_json::nlohmann_json Boost::headers OpenSSL::Crypto SQLite::SQLite3)
weir_embed(weir_experiments weir_d3 ${D3_DIR}/d3.min.js)
foreach(file page.html drawing.js saving.js charts.js rows.js diagrams.js page.js)
  string(MAKE_C_IDENTIFIER weir_${file} symbol)
  weir_embed(weir_experiments ${symbol} ${CMAKE_CURRENT_SOURCE_DIR}/report/page/${file})
endforeach()
