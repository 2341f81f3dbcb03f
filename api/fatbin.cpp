#include "api/fatbin.h"

#include "api/files.h"
#include "api/this_gpu.h"

namespace gpurr::api {
namespace {

std::optional<OccupancyQuestion> occupancyQuestion(const FatbinRequest& request) {
  if (!request.gpu && !request.threads && !request.dynamicSharedBytes) return std::nullopt;
  return OccupancyQuestion{request.gpu ? profileOfArchitecture(*request.gpu) : thisMachinesGpu().device.profile,
                           request.threads, request.dynamicSharedBytes.value_or(0)};
}

}  // namespace

CodeListing listCode(const FatbinRequest& request, const Context& context) {
  const auto file = std::make_shared<fatbin::CodeFile>(openCode(request.file, context));
  if (request.skipsHidden)
    std::erase_if(file->units, [](const auto& unit) { return unit.role == fatbin::Unit::Role::hidden; });
  CodeListing listing{
      .file = file, .images = listImages(*file, request.withPrelinked), .occupancy = occupancyQuestion(request)};
  listing.prelinkedLeftOut = listImages(*file, /*withPrelinked=*/true).size() - listing.images.size();
  listing.withKernels = request.withKernels || listing.occupancy;
  if (listing.withKernels) readDeclarations(*file, listing.images);
  if (request.extractTo) listing.extractedAs = extract(*file, listing.images, *request.extractTo);
  return listing;
}

}  // namespace gpurr::api
