#include "fatbin/cubin.h"

#include <algorithm>

#include "fatbin/budget.h"
#include "fatbin/cubin_file.h"

namespace gpurr::fatbin {
namespace {

// In st_other.
constexpr uint8_t kManagedSymbol = 0x04;
constexpr uint8_t kKernelSymbol = 0x10;
// The symbol type that variables have, in place of STT_OBJECT, until the cubin is linked.
constexpr uint8_t kUnlinkedObject = 13;

// NVIDIA's EIATTR_ numbers, and one of .nv.compat.
enum class Attribute : uint8_t {
  maxThreads = 0x05,
  exactArchitecture = 0x09,
  requiredThreads = 0x10,
  stackBytes = 0x12,
  parameter = 0x17,
  registers = 0x2f,
  cluster = 0x3d,
  maxClusterBlocks = 0x3f,
  largeParameter = 0x45,
};

struct Record {
  Attribute attribute;
  uint16_t value;
  Region payload;

  template <class T>
  T as() const {
    return payload.read<T>(0, "an attribute's value");
  }
};

template <class Visit>
void forEachRecord(const Region& section, const Visit& visit) {
  constexpr uint8_t kWithPayload = 4;
  struct Header {
    uint8_t format;
    Attribute attribute;
    uint16_t value;
  };
  for (uint64_t at = 0; at < section.size();) {
    const auto header = section.read<Header>(at, "an attribute");
    at += sizeof header;
    const Region payload = section.part(at, header.format == kWithPayload ? header.value : 0, "an attribute's value");
    at += payload.size();
    visit(Record{header.attribute, header.value, payload});
  }
}

// The attributes that the cubin keeps in one section for all its functions, by symbol.
std::vector<Resources> readCommonAttributes(CubinFile& file, size_t symbols) {
  std::vector<Resources> resources(symbols);
  forEachRecord(file.bytesOf(".nv.info"), [&](const Record& record) {
    if (record.attribute != Attribute::registers && record.attribute != Attribute::stackBytes) return;
    const auto [symbol, value] = record.as<std::array<uint32_t, 2>>();
    if (symbol >= symbols) throw record.payload.corrupt(format("there is no symbol {}", symbol));
    if (record.attribute == Attribute::registers) resources[symbol].registers = value;
    if (record.attribute == Attribute::stackBytes) resources[symbol].stack = value;
  });
  return resources;
}

KernelParameter parameterOf(const Record& record) {
  struct Layout {
    uint32_t unused;
    uint16_t ordinal;
    uint16_t offset;
    uint32_t packed;
  };
  const auto layout = record.as<Layout>();
  return {layout.offset, record.attribute == Attribute::parameter ? layout.packed >> 18 : layout.packed & 0xffff};
}

Kernel readKernel(CubinFile& file, const CubinFile::Symbol& symbol, Resources resources) {
  const std::string name(symbol.name);
  // Some kernels of cuBLASLt and cuDNN have the count only where it used to be, before sm_90.
  if (resources.registers == 0) resources.registers = symbol.section->header.sh_info >> 24;
  resources.local = file.sizeOf(".nv.local." + name);
  resources.shared = file.sizeOf(".nv.shared." + name);
  resources.constant = file.sizeOf(".nv.constant0." + name);
  Kernel kernel{.name = name, .resources = resources};
  forEachRecord(file.bytesOf(".nv.info." + name), [&](const Record& record) {
    switch (record.attribute) {
      case Attribute::parameter:
      case Attribute::largeParameter: kernel.parameters.push_back(parameterOf(record)); break;
      case Attribute::maxThreads: kernel.bounds.maxThreads = record.as<Extent>(); break;
      case Attribute::requiredThreads: kernel.bounds.requiredThreads = record.as<Extent>(); break;
      case Attribute::cluster: kernel.bounds.cluster = record.as<Extent>(); break;
      case Attribute::maxClusterBlocks: kernel.bounds.maxClusterBlocks = record.as<uint32_t>(); break;
      default: break;
    }
    if (kernel.parameters.size() > kMaxDeclarations) throw record.payload.corrupt("too many parameters");
  });
  std::ranges::sort(kernel.parameters, {}, &KernelParameter::offset);
  return kernel;
}

bool isKernel(const CubinFile::Symbol& symbol) {
  return symbol.section != nullptr && ELF64_ST_TYPE(symbol.entry.st_info) == STT_FUNC &&
         (symbol.entry.st_other & kKernelSymbol) != 0;
}

std::optional<Variable::Space> spaceOf(const CubinFile::Symbol& symbol) {
  const uint8_t type = ELF64_ST_TYPE(symbol.entry.st_info);
  if (symbol.section == nullptr || (type != STT_OBJECT && type != kUnlinkedObject)) return std::nullopt;
  const std::string_view section = symbol.section->name;
  if (section == ".nv.constant3") return Variable::Space::constant;
  if (section != ".nv.global" && section != ".nv.global.init") return std::nullopt;
  return (symbol.entry.st_other & kManagedSymbol) != 0 ? Variable::Space::managed : Variable::Space::device;
}

// The description of an ELF note, which follows its owner's name.
Region contentOfNote(const Region& note) {
  const auto header = note.read<Elf64_Nhdr>(0, "a note");
  return note.part(sizeof header + roundUp<uint64_t>(header.n_namesz, 4), header.n_descsz, "a note");
}

void describeAbi7(const CubinFile& file, Image& image) {
  constexpr uint32_t kExact = 0x800;
  image.architecture.sm = file.header().e_flags & 0xff;
  if ((file.header().e_flags & kExact) != 0) image.architecture.reach = Architecture::Reach::exact;
  image.toolkit = file.header().e_version / 10;
}

void describeAbi8(CubinFile& file, Image& image) {
  image.architecture.sm = (file.header().e_flags >> 8) & 0xff;
  // A family is named only in the command line of ptxas that the cubin keeps.
  if (file.bytesOf(".note.nv.tkinfo").text().find(format("-arch sm_{}f", image.architecture.sm)) != std::string::npos) {
    image.architecture.reach = Architecture::Reach::family;
  }
  forEachRecord(file.bytesOf(".nv.compat"), [&](const Record& record) {
    if (record.attribute == Attribute::exactArchitecture && (record.value & 0xff) == 1) {
      image.architecture.reach = Architecture::Reach::exact;
    }
  });
  if (const Region note = file.bytesOf(".note.nv.cuinfo"); note.size() > 0) {
    image.toolkit = contentOfNote(note).read<uint16_t>(4, "the toolkit's version") / 10;
  }
}

}  // namespace

Image describeCubin(const Region& cubin) {
  CubinFile file(cubin);
  Image image{.kind = ImageKind::cubin,
              .version = {1, file.header().e_ident[EI_ABIVERSION]},
              .debug = file.sizeOf(".debug_info") > 0,
              .relocatable = file.header().e_type == ET_REL,
              .offset = cubin.offset(),
              .stored = cubin,
              .unpackedBytes = cubin.size()};
  if (image.version.minor < 8) {
    describeAbi7(file, image);
  } else {
    describeAbi8(file, image);
  }
  return image;
}

LoadedFacts loadedFactsOf(const Region& cubin) {
  CubinFile file(cubin);
  LoadedFacts facts{(file.header().e_flags >> 16) & 0xff, file.sizeOf(".nv.constant3")};
  if (const Region note = file.bytesOf(".note.nv.cuinfo"); note.size() > 0) {
    facts.virtualSm = contentOfNote(note).read<uint16_t>(2, "the virtual architecture");
  }
  // Many variables share a section, and the file allows each of its bytes to be read only a few times.
  std::map<std::string_view, Region> sections;
  for (const CubinFile::Symbol& symbol : file.symbols()) {
    if (!spaceOf(symbol) || symbol.section == nullptr || symbol.section->name == ".nv.global") continue;
    const std::string_view section = symbol.section->name;
    if (!sections.contains(section)) sections.emplace(section, file.bytesOf(section));
    facts.initialBytes[std::string(symbol.name)] =
        sections.at(section).part(symbol.entry.st_value, symbol.entry.st_size, "a variable").bytes();
  }
  return facts;
}

Declarations declarationsOfCubin(const Region& cubin) {
  CubinFile file(cubin);
  const std::vector<CubinFile::Symbol> symbols = file.symbols();
  const std::vector<Resources> resources = readCommonAttributes(file, symbols.size());
  Declarations declarations;
  for (size_t index = 0; index < symbols.size(); ++index) {
    const CubinFile::Symbol& symbol = symbols[index];
    if (isKernel(symbol)) declarations.kernels.push_back(readKernel(file, symbol, resources[index]));
    if (const auto space = spaceOf(symbol)) {
      declarations.variables.push_back({std::string(symbol.name), symbol.entry.st_size, *space});
    }
  }
  return declarations;
}

}  // namespace gpurr::fatbin
