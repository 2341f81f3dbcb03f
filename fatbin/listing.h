// The images of a file as a flat list, to be printed or extracted.
#pragma once

#include "fatbin/code_file.h"
#include "fatbin/declarations.h"

namespace gpurr::fatbin {

struct Listed {
  const Unit* unit = nullptr;
  const Image* image = nullptr;
  size_t container = 0;       // counts the units that are listed
  Declarations declarations;  // empty until readDeclarations()
};

std::vector<Listed> listImages(const CodeFile& file, bool withPrelinked);
void readDeclarations(const CodeFile& file, std::vector<Listed>& images);

// Writes each image into the folder, unpacked unless it is opaque, and returns the names it gave them.
std::vector<std::string> extract(const CodeFile& file, const std::vector<Listed>& images, const std::string& folder);

}  // namespace gpurr::fatbin
