set(embed ${PROJECT_SOURCE_DIR}/cmake/EmbedPage.cmake)
file(GLOB page CONFIGURE_DEPENDS html/page/*)
function(gpurr_embed name variable)
  add_custom_command(
    OUTPUT ${name}_template.cpp
    COMMAND ${CMAKE_COMMAND} -DFOLDER=${CMAKE_CURRENT_SOURCE_DIR}/html/page -DPAGE=${name}.html -DVARIABLE=${variable}
            -DOUTPUT=${name}_template.cpp -P ${embed}
    DEPENDS ${embed} ${page})
endfunction()
gpurr_embed(page kPageTemplate)
gpurr_embed(sweep kSweepTemplate)

gpurr_library(gpurr_reports
  SOURCES ci/junit.cpp ci/markdown.cpp dump.cpp export/csv.cpp export/perfetto.cpp html/headline.cpp html/page.cpp
          json/check.cpp json/comparison.cpp json/device.cpp json/fatbin.cpp json/info.cpp json/replay.cpp json/run.cpp
          json/sweep.cpp text/check.cpp text/comparison.cpp text/comparison_wording.cpp text/device.cpp text/fatbin.cpp
          text/info.cpp text/replay.cpp text/sweep.cpp text/table.cpp verification.cpp
          json/group.cpp json/savings.cpp text/group.cpp text/savings.cpp
          deployment.cpp html/sweep_page.cpp html/template.cpp json/splits.cpp text/splits.cpp
          json/diverge.cpp json/extract.cpp json/substitute.cpp text/diverge.cpp text/extract.cpp text/substitute.cpp
          ${CMAKE_CURRENT_BINARY_DIR}/page_template.cpp ${CMAKE_CURRENT_BINARY_DIR}/sweep_template.cpp
  USES gpurr_api gpurr_json
  PRIVATELY external::capnp)
