# Inlines the report's stylesheet and scripts into its HTML, and writes that to report_page.inc as a C++ string literal.
# A change to any of these files reruns CMake.
function(embed_page target directory)
  set(scripts dom.js labels.js study.js route.js export.js table.js columns.js
    plots/svg.js plots/annotations.js plots/colour_scale.js plots/sample_map.js plots/heat_map.js
    plots/sample_charts.js plots/feature_plot.js plots/evidence_plots.js plots/diagnostics.js
    views/overview.js views/sample_view.js views/calls_view.js views/run_view.js page.js)
  foreach(name index.html style.css ${scripts})
    set(path ${CMAKE_CURRENT_SOURCE_DIR}/${directory}/${name})
    set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${path})
    file(READ ${path} content_${name})
  endforeach()
  foreach(name ${scripts})
    string(APPEND script "${content_${name}}")
  endforeach()
  string(REPLACE "/*STYLE*/" "${content_style.css}" page "${content_index.html}")
  string(REPLACE "/*SCRIPT*/" "${script}" page "${page}")
  file(CONFIGURE OUTPUT generated/report_page.inc CONTENT "R\"PAGE(@page@)PAGE\"\n" @ONLY)
  target_include_directories(${target} PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/generated)
endfunction()
