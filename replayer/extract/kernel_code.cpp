#include "replayer/extract/kernel_code.h"

#include "fatbin/callers.h"
#include "fatbin/compatibility.h"
#include "fatbin/contents.h"
#include "fatbin/ptx.h"
#include "gpu/kernel_name.h"
#include "gpu/own_attributes.h"
#include "replayer/plan/plan.h"
#include "support/text.h"

namespace gpurr::inline replayer {
namespace {

// What the last parentheses of a C++ signature hold.
std::vector<std::string> typesIn(std::string_view signature) {
  std::vector<std::string> types;
  if (!signature.ends_with(')')) return types;
  int depth = 0;
  for (size_t at = signature.size(), end = at - 1; at-- > 0;) {
    const char letter = signature[at];
    depth += std::string_view(")>]}").find(letter) != std::string_view::npos ? 1 : 0;
    depth -= std::string_view("(<[{").find(letter) != std::string_view::npos ? 1 : 0;
    if (depth > 0 && (depth > 1 || letter != ',')) continue;
    types.emplace(types.begin(), trimmed(signature.substr(at + 1, end - at - 1)));
    end = at;
    if (depth <= 0) break;
  }
  return types;
}

void takePtx(KernelCode& code, const fatbin::Container& container, const Function& function, fatbin::Architecture gpu) {
  fatbin::Unpacker unpacker;
  uint32_t best = 0;
  for (const fatbin::Image& image : container.images) {
    if (image.kind != fatbin::ImageKind::ptx || image.isOpaque() || !fatbin::suits(image, gpu) ||
        image.architecture.sm < best)
      continue;
    const std::string_view unpacked = unpacker.unpack(image).text();
    const std::string_view text = unpacked.substr(0, unpacked.find('\0'));
    const PtxModule module = parsePtx(text);
    const auto kernel = std::ranges::find(module.kernels, function.name, &PtxKernel::name);
    if (kernel == module.kernels.end()) continue;
    best = image.architecture.sm;
    code.ptx = text;
    // nvcc and Triton only number them.
    for (size_t index = 0; index < std::min(kernel->parameters.size(), code.parameterNames.size()); ++index) {
      const std::string& name = kernel->parameters[index].name;
      if (!name.ends_with(format("param_{}", index))) code.parameterNames[index] = name;
    }
  }
}

bool setsConditions(const Launch& launch, const Function& function, const std::optional<fatbin::Image>& image) {
  if (std::ranges::count(launch.attributes, kLastConditionHandle, &Launch::Attribute::id) == 0) return false;
  if (!image || image->isOpaque()) return true;
  fatbin::Unpacker unpacker;
  return fatbin::callersOf("cudaGraphSetConditional", image->kind, unpacker.unpack(*image)).mayInclude(function.name);
}

}  // namespace

KernelCode codeOf(const Trace& trace, OperationId launch) {
  const Function& function = trace[trace[launch].as<Launch>()->function];
  if (!function.module) throw badInput("the trace has no code for {}", shortName(function.name));
  KernelCode code{.module = trace.blobs->read(trace[*function.module].image),
                  .parameterNames = std::vector<std::string>(function.parameters.size()),
                  .parameterTypes = typesIn(demangledName(function.name))};
  if (code.parameterTypes.size() != function.parameters.size()) code.parameterTypes = code.parameterNames;

  const Profile& profile = trace.device.profile;
  const fatbin::Platform platform{profile[Attribute::computeMajor], profile[Attribute::computeMinor]};
  if (setsConditions(*trace[launch].as<Launch>(), function, fatbin::judge(code.module, platform).picked))
    throw badInput("{} sets a condition of its graph, and cannot run outside that", describeWork(trace, launch));
  fatbin::Budget budget(code.module.size());
  const fatbin::Container container = fatbin::readModule(fatbin::Region(code.module), budget);
  takePtx(code, container, function, platform.gpu());
  code.file = fatbin::startsAsContainer(code.module) ? "kernel.fatbin"
              : startsAsPtx(textOf(code.module))     ? "kernel.ptx"
                                                     : "kernel.cubin";
  return code;
}

}  // namespace gpurr::inline replayer
