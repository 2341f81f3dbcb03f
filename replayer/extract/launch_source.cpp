#include "replayer/extract/launch_source.h"

#include "gpu/kernel_name.h"
#include "replayer/extract/folder/reproducer.h"
#include "replayer/float_encoding.h"
#include "support/text.h"

namespace gpurr::inline replayer {
namespace {

constexpr size_t kWord = sizeof(uint64_t);
constexpr size_t kWordsPerLine = 4;
constexpr size_t kLongestComment = 200;

// CUlaunchAttributeIDs that say how a kernel runs. The others order it among other launches, or tune the cache.
const std::map<uint32_t, std::string_view>& launchAttributeNames() {
  static const std::map<uint32_t, std::string_view> names = {{2, "cooperative"},
                                                             {4, "cluster dimensions"},
                                                             {5, "cluster scheduling policy"},
                                                             {11, "preferred cluster dimensions"},
                                                             {14, "preferred shared memory carveout"},
                                                             {17, "portable cluster size mode"},
                                                             {18, "shared memory mode"}};
  return names;
}

// Those that a program can set.
constexpr auto kFunctionAttributes = std::to_array<std::pair<FunctionAttribute, std::string_view>>(
    {{FunctionAttribute::maxDynamicSharedBytes, "most dynamic shared bytes"},
     {FunctionAttribute::carveoutPercent, "preferred shared memory carveout"},
     {FunctionAttribute::nonPortableClusterSize, "allows large clusters"},
     {FunctionAttribute::clusterSchedulingPolicy, "cluster scheduling policy"},
     {FunctionAttribute::requiredClusterX, "cluster width"},
     {FunctionAttribute::requiredClusterY, "cluster height"},
     {FunctionAttribute::requiredClusterZ, "cluster depth"}});

// Text from a trace must not become code.
std::string literal(std::string_view text) {
  std::string quoted = "\"";
  for (const char letter : text) {
    const bool isPlain = letter >= ' ' && letter <= '~' && letter != '"' && letter != '\\' && letter != '?';
    quoted += isPlain ? std::string(1, letter) : format("\\{:03o}", static_cast<unsigned char>(letter));
  }
  return quoted + '"';
}

std::string comment(std::string_view text) {
  std::string line = printable(text.substr(0, kLongestComment)) + (text.size() > kLongestComment ? "..." : "");
  std::ranges::replace(line, '\\', '/');
  return line.empty() ? "" : "// " + line;
}

std::string wordsOf(ByteView bytes) {
  std::string list;
  for (size_t at = 0; at < bytes.size(); at += kWord) {
    const bool startsLine = bytes.size() > kWordsPerLine * kWord && at % (kWordsPerLine * kWord) == 0;
    list += format("{}{}{:#x}", at > 0 ? "," : "", startsLine ? "\n          " : at > 0 ? " " : "", wordAt(bytes, at));
  }
  return "{" + list + "}";
}

class SourceWriter {
 public:
  SourceWriter(const Capture& capture, const KernelCode& code)
      : capture_(capture), launch_(capture.launch()), code_(code) {}

  std::string write(std::span<const Tolerance> tolerances) && {
    text_ = format(
        "{}\n{}\n\n#include \"reproducer.h\"\n\nreproducer::Launch reproducer::describeLaunch() {{\n  Launch launch;\n",
        comment(titleOf(capture_)), comment(demangledName(capture_.function().name)));
    set("code", literal(code_.file));
    set("kernel", literal(capture_.function().name));
    set("grid", format("{{{}, {}, {}}}", launch_.grid.x, launch_.grid.y, launch_.grid.z));
    set("block", format("{{{}, {}, {}}}", launch_.block.x, launch_.block.y, launch_.block.z));
    set("dynamicSharedBytes", std::to_string(launch_.dynamicSharedBytes));
    if (!capture_.fault.empty()) set("fault", literal(capture_.fault));
    writeArguments();
    writeSettings();
    writeMemory();
    writeResults(tolerances);
    return text_ + "  return launch;\n}\n";
  }

 private:
  void set(std::string_view field, const std::string& value) { text_ += format("  launch.{} = {};\n", field, value); }

  void addRow(const std::string& fields, std::string_view remark = {}) {
    rows_ += format("      {{{}}},{}{}\n", fields, remark.empty() ? "" : "  ", comment(remark));
  }

  void setToRows(std::string_view field, std::string_view legend) {
    if (rows_.empty()) return;
    text_ += format("\n  // {}\n", legend);
    set(field, format("{{\n{}  }}", std::exchange(rows_, {})));
  }

  std::optional<std::string> targetOf(uint64_t word) const {
    for (size_t index = 0; index < capture_.buffers.size(); ++index) {
      const AddressRange& range = capture_.trace[capture_.buffers[index]].range;
      if (range.contains(DeviceAddress{word}))
        return format("buffer {} + {}", index, DeviceAddress{word} - range.start);
    }
    return std::nullopt;
  }

  std::string meaningOf(ByteView value, const std::string& type) const {
    std::vector<std::string> parts;
    for (size_t at = 0; at + kWord <= value.size(); at += kWord) {
      if (const auto target = targetOf(wordAt(value, at)))
        parts.push_back(value.size() > kWord ? format("byte {}: {}", at, *target) : *target);
    }
    if (parts.empty() && !value.empty() && value.size() <= kWord) parts.push_back(guessNumber(value));
    if (!type.empty()) parts.push_back(type);
    return joined(parts, "; ");
  }

  void writeArguments() {
    const ByteView packed = launch_.arguments;
    const std::vector<Parameter>& parameters = capture_.function().parameters;
    size_t covered = 0;
    const auto add = [&](const std::string& name, size_t offset, size_t size, const std::string& type) {
      if (offset >= packed.size()) return;
      const ByteView value = packed.subspan(offset, std::min(size, packed.size() - offset));
      addRow(format("{}, {}, {}, {}", literal(name), offset, value.size(), wordsOf(value)), meaningOf(value, type));
      covered = offset + value.size();
    };
    for (size_t index = 0; index < parameters.size(); ++index) {
      const std::string& name = code_.parameterNames[index];
      add(name.empty() ? format("argument {}", index) : name, parameters[index].offset, parameters[index].size,
          code_.parameterTypes[index]);
    }
    add("the rest", covered, packed.size(), "");
    setToRows("arguments", "Name, offset, size, and the value in words of eight bytes.");
  }

  void writeSettings() {
    for (const Launch::Attribute& attribute : launch_.attributes) {
      if (const auto name = launchAttributeNames().find(attribute.id); name != launchAttributeNames().end())
        addRow(format("{}, {}", attribute.id, wordsOf(attribute.value)), name->second);
    }
    setToRows("launchAttributes", "By CUlaunchAttributeID.");

    const Function& function = capture_.function();
    for (const auto& [attribute, name] : kFunctionAttributes) {
      if (!function.attributes.contains(attribute)) continue;
      int32_t value = function.attribute(attribute);
      // A graph's node keeps its shared memory, even if the function's limit has been lowered since.
      if (attribute == FunctionAttribute::maxDynamicSharedBytes)
        value = std::max(value, static_cast<int32_t>(launch_.dynamicSharedBytes));
      if (value != 0 || attribute == FunctionAttribute::carveoutPercent)
        addRow(format("{}, {}", number(attribute), wordsOf(bytesOf(value))), name);
    }
    setToRows("functionAttributes", "By CUfunction_attribute.");

    for (const Limit& limit : capture_.trace.limits) addRow(format("{}, {{{}}}", limit.id, limit.value));
    setToRows("limits", "By CUlimit.");

    for (const Texture& texture : capture_.textures)
      addRow(format("{}, {}, {}, {}", texture.handle, wordsOf(texture.resource), wordsOf(texture.sampling),
                    wordsOf(texture.view)));
    setToRows("textures", "Handle, CUDA_RESOURCE_DESC, CUDA_TEXTURE_DESC and CUDA_RESOURCE_VIEW_DESC.");
  }

  void writeMemory() {
    for (size_t index = 0; index < capture_.buffers.size(); ++index) {
      const Allocation& buffer = capture_.trace[capture_.buffers[index]];
      const bool isGlobal = buffer.kind == Allocation::Kind::global;
      const char* kind = !isGlobal                                     ? "memory"
                         : buffer.module == capture_.function().module ? "global"
                                                                       : "otherModulesGlobal";
      addRow(format("Buffer::{}, {:#x}, {}, {}", kind, number(buffer.range.start), buffer.range.size,
                    isGlobal ? literal(buffer.symbol) : "nullptr"),
             format("buffer {}", index));
    }
    setToRows("buffers", "Kind, address, size and symbol.");
    for (const Capture::Stretch& input : capture_.inputs) {
      addRow(format("{:#x}, \"memory/{}\", {:#x}", number(capture_.addressOf(input)), fileOf(capture_, input),
                    reproducer::checksumOf(textOf(input.bytes).data(), input.bytes.size())));
    }
    setToRows("inputs", "Address, file and checksum.");
  }

  void writeResults(std::span<const Tolerance> tolerances) {
    for (const Capture::Result& result : capture_.results) {
      std::vector<std::string> bounds;
      if (result.noise)
        bounds.push_back(format("{{{}, {:.3e}, 0}}", encodingOf(result.noise->type).name, result.noise->bound));
      for (const auto& [type, bound] : tolerances)
        bounds.push_back(format("{{{0}, {1:e}, {1:e}}}", encodingOf(type).name, bound));
      addRow(format("{:#x}, \"expected/{}\", {{{}}}, {}", number(capture_.addressOf(result)), fileOf(capture_, result),
                    joined(bounds), result.canBeChecked));
    }
    setToRows("results", "Address, file, tolerances such as {f32, absolute, relative}, and whether it can be checked.");
  }

  const Capture& capture_;
  const Launch& launch_;
  const KernelCode& code_;
  std::string text_;
  std::string rows_;
};

}  // namespace

std::string fileOf(const Capture& capture, const Capture::Stretch& stretch) {
  return format("buffer{}+{}.bin", std::ranges::find(capture.buffers, stretch.allocation) - capture.buffers.begin(),
                stretch.offset);
}

std::string titleOf(const Capture& capture) {
  return printable(format("{} of {}, recorded on {}", describeWork(capture.trace, capture.operation),
                          fileNameOf(capture.trace.name), capture.trace.device.profile.name));
}

std::string launchSourceOf(const Capture& capture, const KernelCode& code, std::span<const Tolerance> tolerances) {
  return SourceWriter(capture, code).write(tolerances);
}

}  // namespace gpurr::inline replayer
