set(embed ${PROJECT_SOURCE_DIR}/cmake/EmbedPage.cmake)
file(GLOB page CONFIGURE_DEPENDS html/page/*)
add_custom_command(
  OUTPUT page_template.cpp
  COMMAND ${CMAKE_COMMAND} -DFOLDER=${CMAKE_CURRENT_SOURCE_DIR}/html/page -DOUTPUT=page_template.cpp -P ${embed}
  DEPENDS ${embed} ${page})

gpurr_library(gpurr_reports
  SOURCES ci/junit.cpp ci/markdown.cpp dump.cpp export/csv.cpp export/perfetto.cpp html/headline.cpp html/page.cpp
          json/check.cpp json/comparison.cpp json/device.cpp json/fatbin.cpp json/info.cpp json/replay.cpp json/run.cpp
          json/sweep.cpp text/check.cpp text/comparison.cpp text/comparison_wording.cpp text/device.cpp text/fatbin.cpp
          text/info.cpp text/replay.cpp text/sweep.cpp text/table.cpp verification.cpp
          ${CMAKE_CURRENT_BINARY_DIR}/page_template.cpp
  USES gpurr_api gpurr_json
  PRIVATELY external::capnp)
