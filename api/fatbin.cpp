#include "api/fatbin.h"

#include "api/files.h"
#include "api/this_gpu.h"

namespace gpurr::api {
namespace {

std::vector<OccupancyQuestion> occupancyQuestions(const FatbinRequest& request) {
  std::vector<OccupancyQuestion> questions;
  const auto ask = [&](const Profile& profile) {
    questions.push_back({profile, request.threads, request.dynamicSharedBytes.value_or(0)});
  };
  for (const fatbin::Architecture gpu : request.gpus) ask(profileOfArchitecture(gpu));
  if (request.gpus.empty() && (request.threads || request.dynamicSharedBytes)) ask(thisMachinesGpu().device.profile);
  return questions;
}

}  // namespace

CodeListing listCode(const FatbinRequest& request, const Context& context) {
  const auto file = std::make_shared<fatbin::CodeFile>(openCode(request.file, context));
  if (file->wasAllSkipped()) throw badInput("nothing in {} could be read", file->name);
  if (request.skipsHidden)
    std::erase_if(file->units, [](const auto& unit) { return unit.role == fatbin::Unit::Role::hidden; });
  CodeListing listing{
      .file = file, .images = listImages(*file, request.withPrelinked), .occupancy = occupancyQuestions(request)};
  listing.prelinkedLeftOut = listImages(*file, /*withPrelinked=*/true).size() - listing.images.size();
  listing.withKernels = request.withKernels || !listing.occupancy.empty();
  if (listing.withKernels) readDeclarations(*file, listing.images);
  if (request.extractTo) listing.extractedAs = extract(*file, listing.images, *request.extractTo);
  return listing;
}

}  // namespace gpurr::api
