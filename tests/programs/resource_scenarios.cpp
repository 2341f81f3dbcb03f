// Scenarios of arrays, batched copies, attributes, the heap, and calls that gpurr does not know.

#include <cudaProfiler.h>

#include <algorithm>
#include <cstdio>
#include <cstring>
#include <numeric>

#include "driver/call_arguments.h"
#include "tests/programs/graph_building.h"
#include "tests/programs/scenarios.h"

// Only the stand-in driver has it.
extern "C" [[gnu::weak]] CUresult cuFutureCall(double* sum, float factor, int a, int b, int c, int d, int e, int f,
                                               int g);

namespace gpurr::test {
namespace {

constexpr unsigned kSide = 32;  // a square of these has the harness's count of elements
constexpr size_t kRowBytes = kSide * sizeof(uint32_t);

CUdeviceptr unified(const void* host) { return reinterpret_cast<CUdeviceptr>(host); }

void printSum(const uint32_t* values) { std::printf("%08x\n", std::reduce(values, values + Harness::kCount)); }

void launchSquare(const char* kernel, unsigned side, std::vector<void*> arguments) {
  check(cuLaunchKernel(resourceKernel(kernel), 1, 1, 1, side, side, 1, 0, nullptr, arguments.data(), nullptr));
}
void stir(CUsurfObject surface, uint32_t salt, unsigned side = kSide) {
  launchSquare("stirSurface", side, {&surface, &salt});
}
void fetch(CUdeviceptr out, CUtexObject texture, uint32_t level = 0) {
  launchSquare("fetch", kSide >> level, {&out, &texture, &level});
}

CUDA_ARRAY3D_DESCRIPTOR square(size_t layers = 0) {
  return {kSide,  kSide,
          layers, CU_AD_FORMAT_UNSIGNED_INT32,
          1,      CUDA_ARRAY3D_SURFACE_LDST | (layers > 0 ? CUDA_ARRAY3D_LAYERED : 0U)};
}

CUarray createArray(const CUDA_ARRAY3D_DESCRIPTOR& descriptor) {
  CUarray array = nullptr;
  check(cuArray3DCreate(&array, &descriptor));
  return array;
}

void writeSquare(CUarray array, unsigned side, uint32_t seed, size_t layer = 0) {
  const std::vector<uint32_t> values = Harness::pattern(seed);
  const CUDA_MEMCPY3D copy{.srcMemoryType = CU_MEMORYTYPE_HOST,
                           .srcHost = values.data(),
                           .srcPitch = kRowBytes,
                           .srcHeight = kSide,
                           .dstZ = layer,
                           .dstMemoryType = CU_MEMORYTYPE_ARRAY,
                           .dstArray = array,
                           .WidthInBytes = side * sizeof(uint32_t),
                           .Height = side,
                           .Depth = 1};
  check(cuMemcpy3D(&copy));
}

CUDA_RESOURCE_DESC resourceOf(CUarray array) { return {CU_RESOURCE_TYPE_ARRAY, {.array = {array}}}; }

CUsurfObject surfaceOf(CUarray array) {
  const CUDA_RESOURCE_DESC resource = resourceOf(array);
  CUsurfObject surface = 0;
  check(cuSurfObjectCreate(&surface, &resource));
  return surface;
}

CUtexObject textureOf(const CUDA_RESOURCE_DESC& resource) {
  const CUDA_TEXTURE_DESC sampling{.flags = CU_TRSF_READ_AS_INTEGER | CU_TRSF_NORMALIZED_COORDINATES,
                                   .maxMipmapLevelClamp = 5};
  CUtexObject texture = 0;
  check(cuTexObjectCreate(&texture, &resource, &sampling, nullptr));
  return texture;
}

// Only the arrays themselves keep what launches 2 and 6 write; the one is destroyed in the window and the other is not.
// The driver gives the handle of the destroyed surface to another object.
void arrays(const Harness& /*cuda*/) {
  const CUdeviceptr out = Harness::upload(1);
  CUarray early = createArray(square());
  writeSquare(early, kSide, 2);
  const std::array gap = {surfaceOf(early), surfaceOf(early), surfaceOf(early)};
  const CUtexObject texture = textureOf(resourceOf(early));
  const CUsurfObject surface = surfaceOf(early);
  for (const CUsurfObject unused : gap) check(cuSurfObjectDestroy(unused));
  CUmipmappedArray mipmapped = nullptr;
  const CUDA_ARRAY3D_DESCRIPTOR largest = square();
  check(cuMipmappedArrayCreate(&mipmapped, &largest, 3));
  CUarray level = nullptr;
  check(cuMipmappedArrayGetLevel(&level, mipmapped, 1));
  writeSquare(level, kSide / 2, 3);

  check(cuProfilerStart());
  stir(surface, 1);
  fetch(out, texture);

  CUarray passing = createArray(square());
  const CUDA_MEMCPY2D corner{.srcXInBytes = 8,
                             .srcY = 3,
                             .srcMemoryType = CU_MEMORYTYPE_ARRAY,
                             .srcArray = early,
                             .dstXInBytes = 16,
                             .dstY = 5,
                             .dstMemoryType = CU_MEMORYTYPE_ARRAY,
                             .dstArray = passing,
                             .WidthInBytes = 40,
                             .Height = 7};
  check(cuMemcpy2D(&corner));
  const CUsurfObject passingSurface = surfaceOf(passing);
  stir(passingSurface, 2);
  check(cuCtxSynchronize());
  check(cuSurfObjectDestroy(passingSurface));
  check(cuArrayDestroy(passing));

  writeSquare(early, kSide / 4, 4);
  fetch(out, texture);
  stir(surfaceOf(level), 3, kSide / 2);
  fetch(out, textureOf({CU_RESOURCE_TYPE_MIPMAPPED_ARRAY, {.mipmap = {mipmapped}}}), 1);

  CUarray layered = createArray(square(3));
  writeSquare(layered, kSide, 5, 2);
  const CUDA_MEMCPY3D rows{.srcY = 4,
                           .srcZ = 2,
                           .srcMemoryType = CU_MEMORYTYPE_ARRAY,
                           .srcArray = layered,
                           .dstMemoryType = CU_MEMORYTYPE_DEVICE,
                           .dstDevice = out + 30 * kRowBytes,
                           .dstPitch = kRowBytes,
                           .dstHeight = 2,
                           .WidthInBytes = kRowBytes,
                           .Height = 2,
                           .Depth = 1};
  check(cuMemcpy3D(&rows));

  CUarray line = createArray({kSide, 0, 0, CU_AD_FORMAT_UNSIGNED_INT32, 1});
  check(cuMemcpyHtoA(line, 16, Harness::pattern(6).data(), 64));
  check(cuMemcpyAtoD(out + 29 * kRowBytes, line, 32, 16));
  stir(surface, 4);
  Harness::print(out);
  check(cuProfilerStop());
}

// Every version, every direction, and each way of reading a source.
void batchedCopies(const Harness& cuda) {
  CUstream stream = Harness::createStream();
  const std::array device = {Harness::upload(1), Harness::upload(2), Harness::upload(3), Harness::upload(4)};
  const std::array pinned = {Harness::allocatePinned(), Harness::allocatePinned(), Harness::allocatePinned()};
  std::vector<uint32_t> pageable = Harness::pattern(5);
  std::ranges::copy(Harness::pattern(6), pinned[0]);
  const std::array sizes = {Harness::kBytes, Harness::kBytes, Harness::kBytes};
  const std::array<CopyAttributes, 2> attributes = {{{SourceAccess::duringCall}, {SourceAccess::inStreamOrder}}};
  const std::array<size_t, 2> firstCopies = {0, 2};
  const auto gatherInFirst = [&](uint32_t salt) {
    for (const CUdeviceptr other : {device[1], device[2], device[3]})
      cuda.mix(device[0], other, salt, {.stream = stream});
  };

  // The third source is filled only once the stream gets there, and the first two are gone when the call returns.
  check(cuMemcpyDtoHAsync(pinned[1], device[0], Harness::kBytes, stream));
  std::array to = {device[1], device[2], device[3]};
  std::array from = {unified(pageable.data()), unified(pinned[0]), unified(pinned[1])};
  check(callByName("cuMemcpyBatchAsync_v2", to.data(), from.data(), sizes.data(), size_t{3}, attributes.data(),
                   firstCopies.data(), size_t{2}, stream));
  std::ranges::fill(pageable, 0);
  std::fill_n(pinned[0], Harness::kCount, 0);
  gatherInFirst(1);

  to = {device[1], unified(pinned[2]), unified(pageable.data())};
  from = {device[0], device[0], device[2]};
  size_t failed = 0;
  check(callByName("cuMemcpyBatchAsync", to.data(), from.data(), sizes.data(), size_t{3}, &attributes[1],
                   firstCopies.data(), size_t{1}, &failed, stream));
  gatherInFirst(2);

  using Side = BatchedCopy3D::Side;
  CUarray array = createArray(square());
  const Side inArray{Side::Type::array, reinterpret_cast<uint64_t>(array), {2, 3, 0}};
  std::array<BatchedCopy3D, 2> boxes = {
      {{{Side::Type::pointer, device[0], {128, 8}}, {Side::Type::pointer, device[1]}, {64, 4, 3}},
       {{Side::Type::pointer, device[0], {kSide}}, inArray, {8, 8, 1}}}};
  check(callByName("cuMemcpy3DBatchAsync_v2", size_t{2}, boxes.data(), uint64_t{0}, stream));
  boxes[0] = {inArray, {Side::Type::pointer, device[2]}, {8, 8, 1}};
  check(callByName("cuMemcpy3DBatchAsync", size_t{1}, boxes.data(), &failed, uint64_t{0}, stream));
  check(cuMemcpyPeerAsync(device[3], cuda.context(), device[0], cuda.context(), Harness::kBytes, stream));
  gatherInFirst(3);
  check(cuStreamSynchronize(stream));
  printSum(pinned[2]);
  printSum(pageable.data());
  Harness::print(device[0]);
}

void launchMix(const Harness& cuda, CUdeviceptr out, CUdeviceptr in, uint32_t salt, CUstream stream, uint32_t id,
               CUlaunchAttributeValue value) {
  CUlaunchAttribute attribute{.id = static_cast<CUlaunchAttributeID>(id), .value = value};
  uint32_t count = Harness::kCount;
  std::array<void*, 4> arguments = {&out, &in, &salt, &count};
  const CUlaunchConfig config{4, 1, 1, 256, 1, 1, 0, stream, &attribute, 1};
  check(cuLaunchKernelEx(&config, cuda.kernel("mix"), arguments.data(), nullptr));
}

// Of drivers after 13.0.
void newerCalls(const Harness& cuda) {
  const CUdeviceptr data = Harness::upload(1);
  const CUdeviceptr other = Harness::upload(2);
  CUstream stream = Harness::createStream();
  const CopyAttributes attributes;
  for (const uint32_t id : {kPortableClusterSizeMode, kSharedMemoryMode})
    launchMix(cuda, other, other, id, stream, id, {.cooperative = 1});
  check(callByName("cuMemcpyWithAttributesAsync", data, other, Harness::kBytes, &attributes, stream));
  check(cuStreamSynchronize(stream));
  Harness::print(data);
}

// The launch with salt N shows the Nth setting.
void inheritedSettings(const Harness& cuda) {
  const CUdeviceptr data = Harness::upload(1);
  CUstream stream = Harness::createStream();
  CUstream copy = Harness::createStream();
  cuda.mix(data, data, 0, {.stream = stream});
  CUstreamAttrValue value{
      .accessPolicyWindow = {reinterpret_cast<void*>(data), Harness::kBytes, 1, CU_ACCESS_PROPERTY_PERSISTING}};
  check(cuStreamSetAttribute(stream, CU_LAUNCH_ATTRIBUTE_ACCESS_POLICY_WINDOW, &value));
  cuda.mix(data, data, 1, {.stream = stream});
  value.priority = -1;
  check(cuStreamSetAttribute(stream, CU_LAUNCH_ATTRIBUTE_PRIORITY, &value));
  cuda.mix(data, data, 2, {.stream = stream});
  check(cuStreamCopyAttributes(copy, stream));
  check(cuStreamSynchronize(stream));
  cuda.mix(data, data, 3, {.stream = copy});
  check(cuStreamSynchronize(copy));
  check(cuCtxResetPersistingL2Cache());
  cuda.mix(data, data, 4);
  check(cuCtxSetCacheConfig(CU_FUNC_CACHE_PREFER_L1));
  cuda.mix(data, data, 5);
  Harness::print(data);
}

// Each launch with an event comes after one that writes, and the waiter in another stream reads that.
void eventAttributes(const Harness& cuda) {
  const std::array buffers = {Harness::upload(1), Harness::upload(2), Harness::upload(3), Harness::upload(4)};
  CUstream stream = Harness::createStream();
  CUstream waiting = Harness::createStream();
  for (const uint32_t turn : {0, 1}) {
    CUevent event = nullptr;
    check(cuEventCreate(&event, CU_EVENT_DISABLE_TIMING));
    cuda.mix(buffers[turn], buffers[turn], 1, {.stream = stream});
    launchMix(cuda, buffers[2], buffers[2], 2, stream,
              turn == 0 ? CU_LAUNCH_ATTRIBUTE_LAUNCH_COMPLETION_EVENT : CU_LAUNCH_ATTRIBUTE_PROGRAMMATIC_EVENT,
              {.programmaticEvent = {event}});
    check(cuStreamWaitEvent(waiting, event, 0));
    cuda.mix(buffers[3], buffers[turn], 3, {.stream = waiting});
  }
  check(cuCtxSynchronize());
  Harness::print(buffers[3]);
}

void heap(const Harness& /*cuda*/) {
  CUdeviceptr data = Harness::upload(1);
  Harness::launch(resourceKernel("borrowFromHeap"), {1, 1}, {&data});
  check(cuProfilerStart());
  Harness::launch(resourceKernel("borrowFromHeap"), {1, 1}, {&data});
  Harness::print(data);
}

using FutureCall = decltype(&cuFutureCall);

FutureCall lookUpFutureCall() {
  void* function = nullptr;
  check(cuGetProcAddress("cuFutureCall", &function, CUDA_VERSION, 0, nullptr));
  return reinterpret_cast<FutureCall>(function);
}

// The call comes before the window. Its arguments lie in both kinds of register, and on the stack.
void afterCalling(const Harness& cuda, FutureCall call) {
  double sum = 0;
  if (call != nullptr) check(call(&sum, 0.5F, 1, 2, 4, 8, 16, 32, 64));
  std::printf("%.1f\n", sum);
  const CUdeviceptr data = Harness::upload(1);
  check(cuProfilerStart());
  cuda.mix(data, data, 1);
}

void onlyLooksUp(const Harness& cuda) {
  lookUpFutureCall();
  std::printf("%d\n", dlsym(RTLD_DEFAULT, "cuStreamBeginRecaptureToGraph") != nullptr ? 1 : 0);
  afterCalling(cuda, nullptr);
}

void callsByDlsym(const Harness& cuda) {
  afterCalling(cuda, reinterpret_cast<FutureCall>(dlsym(dlopen("libcuda.so.1", RTLD_NOW), "cuFutureCall")));
}

}  // namespace

Scenarios resourceScenarios() {
  return {{"arrays", arrays},
          {"batched-copies", batchedCopies},
          {"newer-calls", newerCalls},
          {"inherited-settings", inheritedSettings},
          {"event-attributes", eventAttributes},
          {"heap", heap},
          {"unknown-not-called", onlyLooksUp},
          {"unknown-looked-up", [](const Harness& cuda) { afterCalling(cuda, lookUpFutureCall()); }},
          {"unknown-linked", [](const Harness& cuda) { afterCalling(cuda, cuFutureCall); }},
          {"unknown-by-dlsym", callsByDlsym}};
}

}  // namespace gpurr::test
