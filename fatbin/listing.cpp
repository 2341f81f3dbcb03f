#include "fatbin/listing.h"

#include <unistd.h>

#include <filesystem>

#include "fatbin/contents.h"
#include "fatbin/workers.h"

namespace gpurr::fatbin {
namespace {

// The name uses no text from inside the file, so a file cannot choose where its images are written.
std::string fileNameOf(const CodeFile& file, size_t index, const Image& image) {
  constexpr size_t kMostOfStem = 200;
  const std::string stem = std::filesystem::path(file.name).filename().string().substr(0, kMostOfStem);
  const bool isPlainCode = !image.isOpaque() || image.kind == ImageKind::ltoIr;
  return format("{}.{}.{}.{}", stem, index, image.architecture.name(), isPlainCode ? nameOf(image.kind) : "bin");
}

ByteView bytesToWrite(const Image& image, Unpacker& unpacker) {
  if (image.isOpaque()) return image.stored.bytes();
  const Region unpacked = unpacker.unpack(image);
  // ptxas takes text, without the zeros that end and pad it.
  return image.kind == ImageKind::ptx ? bytesOfText(unpacked.text().substr(0, unpacked.text().find('\0')))
                                      : unpacked.bytes();
}

template <class Work>
void forEachImage(const CodeFile& file, const std::vector<Listed>& images, const Work& work) {
  shareOut(images.size(), [&](size_t index, Unpacker& unpacker) {
    try {
      work(index, *images[index].image, unpacker);
    } catch (const Error& error) {
      throw file.blame(*images[index].unit, error);
    }
  });
}

}  // namespace

std::vector<Listed> listImages(const CodeFile& file, bool withPrelinked) {
  std::vector<Listed> images;
  size_t container = 0;
  for (const Unit& unit : file.units) {
    if (unit.role == Unit::Role::prelinked && !withPrelinked) continue;
    for (const Image& image : unit.container.images) images.push_back({&unit, &image, container});
    ++container;
  }
  return images;
}

void readDeclarations(const CodeFile& file, std::vector<Listed>& images) {
  forEachImage(file, images, [&](size_t index, const Image& image, Unpacker& unpacker) {
    images[index].declarations = declarationsOf(image, unpacker);
  });
}

std::vector<std::string> extract(const CodeFile& file, const std::vector<Listed>& images, const std::string& folder) {
  std::error_code failure;
  std::filesystem::create_directories(folder, failure);
  if (failure) throw badInput("cannot create {}: {}", folder, failure.message());
  std::vector<std::string> names(images.size());
  forEachImage(file, images, [&](size_t index, const Image& image, Unpacker& unpacker) {
    const ByteView bytes = bytesToWrite(image, unpacker);
    names[index] = fileNameOf(file, index, image);
    const std::string path = std::filesystem::path(folder) / names[index];
    // A link of that name is replaced, not followed. If this fails, so does what follows.
    unlink(path.c_str());
    File::createPrivate(path).write(bytes);
  });
  return names;
}

}  // namespace gpurr::fatbin
