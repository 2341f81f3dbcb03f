#include "fatbin/contents.h"

#include "fatbin/cubin.h"
#include "fatbin/cubin_file.h"
#include "fatbin/ptx.h"
#include "support/text.h"

namespace gpurr::fatbin {
namespace {

Image describePtx(const Region& text) {
  const PtxModule module = parsePtx(text.text(), text.offset());
  const auto version = parseVersion(module.version);
  const auto architecture = parseArchitecture(module.target);
  if (!version) throw text.corrupt(format("'{}' is no version of PTX", printable(module.version.substr(0, 40))));
  if (!architecture) throw text.corrupt(format("'{}' is no target of PTX", printable(module.target.substr(0, 40))));
  return {.kind = ImageKind::ptx,
          .architecture = *architecture,
          .version = *version,
          .offset = text.offset(),
          .stored = text,
          .unpackedBytes = text.size()};
}

Declarations declarationsOfPtx(const Region& text) {
  PtxModule module = parsePtx(text.text(), text.offset());
  Declarations declarations{.variables = std::move(module.definitions)};
  for (PtxKernel& from : module.kernels) {
    Kernel& kernel = declarations.kernels.emplace_back(Kernel{.name = std::move(from.name), .bounds = from.bounds});
    for (const PtxVariable& parameter : from.parameters) kernel.parameters.push_back({.size = parameter.size});
  }
  return declarations;
}

// An offset inside compressed data means nothing alone, so the error also gives the image's offset.
template <class Read>
auto readWithin(const Image& image, const Region& unpacked, const Read& read) {
  try {
    return read(unpacked);
  } catch (const Error& error) {
    if (image.compression == Compression::none) throw;
    throw error.within(format("offset {:#x}: once this image is unpacked", image.stored.offset()));
  }
}

}  // namespace

bool startsAsModule(ByteView bytes) {
  return startsAsContainer(bytes) || startsAsCubin(bytes) || startsAsPtx(textOf(bytes));
}

Container readModule(const Region& region, Budget& budget) {
  if (startsAsContainer(region.bytes())) return readContainer(region, budget);
  if (startsAsElf(region.bytes())) return {region, {describeCubin(region)}};
  if (startsAsPtx(region.text())) return {region, {describePtx(region)}};
  throw region.corrupt("this is not a fat binary, a cubin or PTX");
}

Declarations declarationsOf(const Image& image, Unpacker& unpacker) {
  if (image.isOpaque()) return {};
  return readWithin(image, unpacker.unpack(image),
                    image.kind == ImageKind::cubin ? declarationsOfCubin : declarationsOfPtx);
}

void inspect(Image& image, Unpacker& unpacker) {
  if (image.kind != ImageKind::cubin || image.isOpaque()) return;
  const Image described = readWithin(image, unpacker.unpack(image), describeCubin);
  image.relocatable = described.relocatable;
  image.toolkit = described.toolkit;
}

bool isRelocatable(const Image& image, Unpacker& unpacker) {
  if (image.kind != ImageKind::cubin || image.isOpaque()) return image.relocatable;
  return readWithin(image, unpacker.unpackStart(image, sizeof(Elf64_Ehdr)), readCubinHeader).e_type == ET_REL;
}

}  // namespace gpurr::fatbin
