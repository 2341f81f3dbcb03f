#include "reports/fatbin.h"

#include <algorithm>
#include <map>
#include <unordered_map>

#include "fatbin/workers.h"
#include "reports/text/table.h"
#include "support/text.h"
#include "support/units.h"

namespace gpurr::reports {
namespace {

using fatbin::Image;
using fatbin::ImageKind;
using fatbin::Kernel;
using fatbin::Listed;
using Role = fatbin::Unit::Role;

void writeSummary(Sink& out, const api::CodeListing& report) {
  std::map<ImageKind, std::map<fatbin::Architecture, size_t>> counts;
  size_t hidden = 0;
  for (const Listed& listed : report.images) {
    ++counts[listed.image->kind][listed.image->architecture];
    if (listed.unit->role == Role::hidden) ++hidden;
  }
  out.print(
      "{}: {} in {}{}", report.file->name, counted(report.images.size(), "image"),
      counted(report.images.back().container + 1, "container"),
      hidden == 0 ? "" : format("; {} hidden outside the usual sections", counted(hidden, "image is", "images are")));
  for (const auto& [kind, ofKind] : counts) {
    std::vector<std::string> parts;
    for (const auto& [architecture, count] : ofKind) parts.push_back(format("{} ({})", architecture.name(), count));
    out.print("{:<8}{}", nameOf(kind), joined(parts));
  }
}

std::string remarksOn(const Listed& listed) {
  const Image& image = *listed.image;
  std::vector<std::string> remarks;
  if (image.kind == ImageKind::cubin) remarks.push_back(format("ABI {}", image.version.minor));
  if (image.kind == ImageKind::ptx) remarks.push_back("PTX " + image.version.name());
  if (image.isOpaque()) remarks.emplace_back("opaque");
  if (image.relocatable) remarks.emplace_back("relocatable");
  if (image.debug) remarks.emplace_back("debug");
  if (listed.unit->role == Role::prelinked) remarks.emplace_back("prelinked");
  if (listed.unit->role == Role::hidden) {
    remarks.push_back(listed.unit->section.empty() ? "hidden" : format("hidden in {}", listed.unit->section));
  }
  if (!listed.unit->member.empty()) remarks.push_back(format("in {}", listed.unit->member));
  if (!image.source.empty()) remarks.push_back(format("from {}", image.source));
  return joined(remarks);
}

void writeImages(Sink& out, const std::vector<Listed>& images) {
  Table table({"image", "container", "kind", "arch", "compression", "size", "remarks"});
  for (const Listed& listed : images) {
    const Image& image = *listed.image;
    table.add({std::to_string(&listed - images.data()), std::to_string(listed.container),
               std::string(nameOf(image.kind)), image.architecture.name(), std::string(nameOf(image.compression)),
               formatSize(image.unpackedBytes), remarksOn(listed)});
  }
  out.line();
  table.write(out);
}

// "(1@0 8@8), at most 128x1x1 threads".
std::string signatureOf(const Kernel& kernel) {
  std::string text = "(";
  for (const auto& [offset, size] : kernel.parameters) {
    if (text.size() > 1) text += ' ';
    text += std::to_string(size);
    if (offset) text += '@' + std::to_string(*offset);
  }
  text += ')';
  const auto add = [&](const std::optional<fatbin::Extent>& extent, std::string_view before, std::string_view after) {
    if (extent) text += format(", {} {}x{}x{} {}", before, (*extent)[0], (*extent)[1], (*extent)[2], after);
  };
  add(kernel.bounds.maxThreads, "at most", "threads");
  add(kernel.bounds.requiredThreads, "exactly", "threads");
  add(kernel.bounds.cluster, "clusters of", "blocks");
  if (const auto most = kernel.bounds.maxClusterBlocks) text += format(", clusters of at most {} blocks", *most);
  return text;
}

std::vector<std::string> figuresOf(const Kernel& kernel, const Image& image, const api::CodeListing& report) {
  std::vector<std::string> cells(5, "-");
  if (const auto& used = kernel.resources) {
    cells = {std::to_string(used->registers), std::to_string(used->shared), std::to_string(used->stack),
             std::to_string(used->local), std::to_string(used->constant)};
  }
  for (const OccupancyQuestion& question : report.occupancy) {
    const auto found = occupancyOf(kernel, image, question);
    cells.push_back(found ? format("{} x {} = {:.0f}%", found->blocksPerSm, found->threads, 100 * found->fraction)
                          : "-");
  }
  return cells;
}

using ShortNames = std::unordered_map<std::string_view, std::string>;

// Demangling is slow, and the same kernel appears once for each GPU.
ShortNames shortNamesOf(const std::vector<Listed>& images) {
  ShortNames names;
  std::vector<ShortNames::value_type*> distinct;
  for (const Listed& listed : images) {
    for (const Kernel& kernel : listed.declarations.kernels) {
      if (const auto [entry, isNew] = names.try_emplace(kernel.name); isNew) distinct.push_back(&*entry);
    }
  }
  fatbin::shareOut(distinct.size(), [&](size_t index, fatbin::Unpacker& /*unpacker*/) {
    distinct[index]->second = Table::shorten(std::string(distinct[index]->first));
  });
  return names;
}

Table tableOfKernels(const Listed& listed, const api::CodeListing& report, const ShortNames& names) {
  std::vector<std::string> headings = {"registers", "shared", "stack", "local", "constant"};
  for (const OccupancyQuestion& question : report.occupancy)
    headings.push_back("blocks x threads" + (report.occupancy.size() > 1 ? " on " + question.profile.name : ""));
  headings.emplace_back("kernel (size@offset of each parameter)");
  Table table(headings);
  for (const Kernel& kernel : listed.declarations.kernels) {
    std::vector<std::string> cells = figuresOf(kernel, *listed.image, report);
    cells.push_back(table.numbered(names.at(kernel.name)) + ' ' + signatureOf(kernel));
    table.add(std::move(cells));
  }
  return table;
}

void writeKernels(Sink& out, const api::CodeListing& report) {
  const ShortNames names = shortNamesOf(report.images);
  std::vector<Table> tables(report.images.size(), Table(std::vector<std::string>()));
  fatbin::shareOut(tables.size(), [&](size_t index, fatbin::Unpacker& /*unpacker*/) {
    tables[index] = tableOfKernels(report.images[index], report, names);
  });
  for (size_t index = 0; index < tables.size(); ++index) {
    const Listed& listed = report.images[index];
    const Image& image = *listed.image;
    const size_t kernels = listed.declarations.kernels.size();
    out.line();
    out.print("image {}: {} for {}, {}; {}", index, nameOf(image.kind), image.architecture.name(),
              image.isOpaque() ? "kernels unknown" : counted(kernels, "kernel"), remarksOn(listed));
    if (kernels > 0) tables[index].write(out);
  }
}

}  // namespace

void writeText(Sink& out, const api::CodeListing& report) {
  if (report.images.empty()) return out.print("{}: no device code", report.file->name);
  writeSummary(out, report);
  if (!report.withKernels) return writeImages(out, report.images);
  writeKernels(out, report);
}

}  // namespace gpurr::reports
