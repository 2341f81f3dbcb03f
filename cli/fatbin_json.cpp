#include "cli/fatbin_report.h"
#include "cli/json.h"
#include "cli/terminal.h"

namespace gpurr::cli {
namespace {

using fatbin::Image;
using fatbin::Listed;

Json jsonOf(const fatbin::Kernel& kernel, const std::optional<KernelOccupancy>& occupancy) {
  Json json = {{"name", kernel.name}, {"registers", nullptr}};
  if (const auto& used = kernel.resources) {
    json["registers"] = used->registers;
    json["shared_bytes"] = used->shared;
    json["stack_bytes"] = used->stack;
    json["local_bytes"] = used->local;
    json["constant_bytes"] = used->constant;
  }
  Json& parameters = json["params"] = Json::array();
  for (const auto& [offset, size] : kernel.parameters) {
    Json& parameter = parameters.emplace_back();
    parameter["offset"] = offset ? Json(*offset) : Json();
    parameter["size"] = size;
  }
  const fatbin::LaunchBounds& bounds = kernel.bounds;
  if (bounds.maxThreads) json["max_threads"] = *bounds.maxThreads;
  if (bounds.requiredThreads) json["required_threads"] = *bounds.requiredThreads;
  if (bounds.cluster) json["cluster"] = *bounds.cluster;
  if (bounds.maxClusterBlocks) json["max_cluster_blocks"] = *bounds.maxClusterBlocks;
  if (occupancy) {
    json["occupancy"] = {
        {"threads", occupancy->threads}, {"blocks_per_sm", occupancy->blocksPerSm}, {"fraction", occupancy->fraction}};
  }
  return json;
}

Json jsonOf(const fatbin::Variable& variable) {
  constexpr std::array kSpaces = {"device", "constant", "managed"};
  return {{"name", variable.name}, {"size", variable.size}, {"space", kSpaces.at(number(variable.space))}};
}

Json jsonOf(const Listed& listed, const FatbinReport& report) {
  const Image& image = *listed.image;
  Json json = {{"kind", nameOf(image.kind)},
               {"arch", image.architecture.name()},
               {"compression", nameOf(image.compression)},
               {"version", image.version.name()},
               {"container", listed.container},
               {"offset", image.offset},
               {"stored_bytes", image.stored.size()},
               {"bytes", image.unpackedBytes},
               {"relocatable", image.relocatable},
               {"debug", image.debug},
               {"opaque", image.isOpaque()},
               {"hidden", listed.unit->role == fatbin::Unit::Role::hidden},
               {"prelinked", listed.unit->role == fatbin::Unit::Role::prelinked}};
  if (!listed.unit->section.empty()) json["section"] = listed.unit->section;
  if (!listed.unit->member.empty()) json["member"] = listed.unit->member;
  if (!image.source.empty()) json["source"] = image.source;
  if (!report.extractedAs.empty()) json["extracted_as"] = report.extractedAs[&listed - report.images.data()];
  if (!report.withKernels) return json;

  Json& kernels = json["kernels"] = Json::array();
  for (const auto& kernel : listed.declarations.kernels)
    kernels.push_back(jsonOf(kernel, report.occupancyOf(kernel, image)));
  Json& variables = json["variables"] = Json::array();
  for (const auto& variable : listed.declarations.variables) variables.push_back(jsonOf(variable));
  return json;
}

}  // namespace

// An image to a line, so that a large library is never in memory as JSON.
void printAsJson(const FatbinReport& report) {
  print(R"({{"file":{},"images":[)", serialise(report.file.name));
  for (const Listed& listed : report.images) {
    printLine(serialise(jsonOf(listed, report)) + (&listed == &report.images.back() ? "" : ","));
  }
  printLine("]}");
}

}  // namespace gpurr::cli
