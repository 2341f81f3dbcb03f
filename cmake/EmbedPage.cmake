# cmake -DFOLDER=... -DPAGE=... -DVARIABLE=... -DOUTPUT=... -P EmbedPage.cmake
# Makes one string of a page in a folder, with the style and scripts that it names.
file(READ ${FOLDER}/${PAGE} page)
file(GLOB parts RELATIVE ${FOLDER} ${FOLDER}/*.css ${FOLDER}/*.js)
foreach(part ${parts})
  file(READ ${FOLDER}/${part} text)
  string(REPLACE "<link rel=\"stylesheet\" href=\"${part}\">" "<style>\n${text}</style>" page "${page}")
  string(REPLACE "<script src=\"${part}\"></script>" "<script>\n${text}</script>" page "${page}")
endforeach()
file(WRITE ${OUTPUT} "#include <string_view>

namespace gpurr::reports {
extern const std::string_view ${VARIABLE} = R\"page(${page})page\";
}
")
