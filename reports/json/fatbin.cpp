#include "reports/fatbin.h"

#include "support/json_writer.h"

namespace gpurr::reports {
namespace {

void writeOccupancy(JsonWriter& json, std::string_view key, const std::optional<KernelOccupancy>& occupancy) {
  if (!occupancy) return;
  json.object(key, [&] {
    json.field("threads", occupancy->threads);
    json.field("blocks_per_sm", occupancy->blocksPerSm);
    json.field("fraction", occupancy->fraction);
  });
}

void writeKernel(JsonWriter& json, const fatbin::Kernel& kernel, const fatbin::Image& image,
                 const std::vector<OccupancyQuestion>& questions) {
  json.field("name", kernel.name);
  if (const auto& used = kernel.resources) {
    json.field("registers", used->registers);
    json.field("shared_bytes", used->shared);
    json.field("stack_bytes", used->stack);
    json.field("local_bytes", used->local);
    json.field("constant_bytes", used->constant);
  } else {
    json.field("registers", std::nullopt);
  }
  json.objects("params", kernel.parameters, [&](const auto& parameter) {
    json.field("offset", parameter.offset);
    json.field("size", parameter.size);
  });
  const fatbin::LaunchBounds& bounds = kernel.bounds;
  if (bounds.maxThreads) json.field("max_threads", *bounds.maxThreads);
  if (bounds.requiredThreads) json.field("required_threads", *bounds.requiredThreads);
  if (bounds.cluster) json.field("cluster", *bounds.cluster);
  if (bounds.maxClusterBlocks) json.field("max_cluster_blocks", *bounds.maxClusterBlocks);
  if (questions.empty()) return;
  writeOccupancy(json, "occupancy", occupancyOf(kernel, image, questions.back()));
  if (questions.size() == 1) return;
  json.object("occupancy_by_arch", [&] {
    for (const OccupancyQuestion& question : questions)
      writeOccupancy(json, question.profile.name, occupancyOf(kernel, image, question));
  });
}

void writeImage(JsonWriter& json, const fatbin::Listed& listed, const api::CodeListing& report) {
  const fatbin::Image& image = *listed.image;
  json.field("kind", nameOf(image.kind));
  json.field("arch", image.architecture.name());
  json.field("compression", nameOf(image.compression));
  json.field("version", image.version.name());
  json.field("container", listed.container);
  json.field("offset", image.offset);
  json.field("stored_bytes", image.stored.size());
  json.field("bytes", image.unpackedBytes);
  json.field("relocatable", image.relocatable);
  json.field("debug", image.debug);
  json.field("opaque", image.isOpaque());
  json.field("hidden", listed.unit->role == fatbin::Unit::Role::hidden);
  json.field("prelinked", listed.unit->role == fatbin::Unit::Role::prelinked);
  if (!listed.unit->section.empty()) json.field("section", listed.unit->section);
  if (!listed.unit->member.empty()) json.field("member", listed.unit->member);
  if (!image.source.empty()) json.field("source", image.source);
  if (!report.extractedAs.empty()) json.field("extracted_as", report.extractedAs[&listed - report.images.data()]);
  if (!report.withKernels) return;

  json.objects("kernels", listed.declarations.kernels,
               [&](const fatbin::Kernel& kernel) { writeKernel(json, kernel, image, report.occupancy); });
  json.objects("variables", listed.declarations.variables, [&](const fatbin::Variable& variable) {
    json.field("name", variable.name);
    json.field("size", variable.size);
    json.field("space", std::array{"device", "constant", "managed"}.at(number(variable.space)));
  });
}

}  // namespace

void writeJson(Sink& out, const api::CodeListing& report) {
  writeJsonObject(out, [&](JsonWriter& json) {
    json.field("file", report.file->name);
    json.objects("skipped", report.file->skipped, [&](const fatbin::Skipped& skipped) {
      json.field("file", skipped.file);
      json.field("reason", skipped.reason);
    });
    json.array("images", [&] {
      for (const fatbin::Listed& listed : report.images) {
        json.breakLine();
        json.object([&] { writeImage(json, listed, report); });
      }
      json.breakLine();
    });
  });
}

}  // namespace gpurr::reports
