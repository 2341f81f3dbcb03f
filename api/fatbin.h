// Lists the device code in a program, library, object, archive, wheel, fat binary, cubin, PTX file or trace.
#pragma once

#include <memory>

#include "analysis/code/kernel_occupancy.h"
#include "api/context.h"
#include "fatbin/listing.h"

namespace gpurr::api {

struct FatbinRequest {
  std::string file;
  bool withKernels = false;
  bool withPrelinked = false;  // the relocatable code that a linked file keeps and never loads
  bool skipsHidden = false;    // code outside the usual sections
  std::optional<std::string> extractTo;

  // Any of these asks for each kernel's occupancy. The default GPU is this machine's.
  std::vector<fatbin::Architecture> gpus;
  std::optional<uint32_t> threads;
  std::optional<uint32_t> dynamicSharedBytes;
};

struct CodeListing {
  std::shared_ptr<const fatbin::CodeFile> file;  // that the images point into
  std::vector<fatbin::Listed> images;
  size_t prelinkedLeftOut = 0;
  bool withKernels = false;
  std::vector<OccupancyQuestion> occupancy;  // for each GPU, if it was asked for
  std::vector<std::string> extractedAs;      // for each image, or empty
};

CodeListing listCode(const FatbinRequest& request, const Context& context = {});

}  // namespace gpurr::api
