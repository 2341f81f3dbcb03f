# cmake -DFOLDER=... -DOUTPUT=... -P EmbedFolder.cmake
# Defines folderTemplate(), which gives each file of the folder by its name.
file(GLOB names RELATIVE ${FOLDER} ${FOLDER}/*)
foreach(name ${names})
  file(READ ${FOLDER}/${name} text)
  string(APPEND cases "  if (name == \"${name}\") return R\"file(${text})file\";\n")
endforeach()
file(WRITE ${OUTPUT} "#include <string_view>

namespace gpurr::inline replayer {
std::string_view folderTemplate(std::string_view name) {
${cases}  return {};
}
}
")
