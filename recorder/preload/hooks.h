// What the library does about each recorded call. calls.def says which entry points lead to which hook.
// A hook takes the leading arguments of its call, and forwards the call when it needs to.
#pragma once

#include "driver/call_arguments.h"
#include "recorder/preload/call.h"
#include "recorder/preload/recorder.h"

namespace gpurr::hook {

using Handle = CodeRegistry::Handle;

// hooks_context.cpp
void startProfiler(Recorder& recorder, Call& call);
void stopProfiler(Recorder& recorder, Call& call);
void setLimit(Recorder& recorder, Call& call, CUlimit limit, size_t value);
void destroyContext(Recorder& recorder, Call& call, CUcontext context);
void retainPrimary(Recorder& recorder, Call& call, CUcontext* context, CUdevice device);
void releasePrimary(Recorder& recorder, Call& call, CUdevice device);
void resetPrimary(Recorder& recorder, Call& call, CUdevice device);

// hooks_code.cpp
void loadImage(Recorder& recorder, Call& call, const Handle* loaded, const void* image);
void loadFile(Recorder& recorder, Call& call, const Handle* loaded, const char* path);
void unloadImage(Recorder& recorder, Call& call, Handle loaded);
void deriveKernel(Recorder& recorder, Call& call, const Handle* kernel, Handle library);
void deriveHandle(Recorder& recorder, Call& call, const Handle* derived, Handle from);
void setFunctionAttribute(Recorder& recorder, Call& call, Handle function, int attribute, int value);
void setKernelAttribute(Recorder& recorder, Call& call, int attribute, int value, Handle kernel);
void setCacheConfig(Recorder& recorder, Call& call, Handle function, int config);

// hooks_memory.cpp
void allocate(Recorder& recorder, Call& call, const DeviceAddress* address, size_t size);
void allocatePitched(Recorder& recorder, Call& call, const DeviceAddress* address, const size_t* pitch, size_t width,
                     size_t height);
void allocatePinned(Recorder& recorder, Call& call, const DeviceAddress* address, size_t size);
void pin(Recorder& recorder, Call& call, DeviceAddress address, size_t size, unsigned flags);
void getGlobal(Recorder& recorder, Call& call, const DeviceAddress* address, size_t* size, Handle owner,
               const char* name);
void release(Recorder& recorder, Call& call, DeviceAddress address);

// hooks_transfer.cpp
void copy(Recorder& recorder, Call& call, DeviceAddress to, DeviceAddress from, size_t size);
void copyAsync(Recorder& recorder, Call& call, DeviceAddress to, DeviceAddress from, size_t size, CUstream stream);
void copy2D(Recorder& recorder, Call& call, const CUDA_MEMCPY2D* copy);
void copy2DAsync(Recorder& recorder, Call& call, const CUDA_MEMCPY2D* copy, CUstream stream);
void copy3D(Recorder& recorder, Call& call, const CUDA_MEMCPY3D* copy);
void copy3DAsync(Recorder& recorder, Call& call, const CUDA_MEMCPY3D* copy, CUstream stream);
void recordFill(Recorder& recorder, Call& call, const Fill& fill, CUstream stream);

template <class Element>
void fill2DAsync(Recorder& recorder, Call& call, DeviceAddress to, size_t pitch, Element value, size_t width,
                 size_t height, CUstream stream) {
  recordFill(recorder, call, fillOf(to, pitch, value, width, height), stream);
}
template <class Element>
void fill2D(Recorder& recorder, Call& call, DeviceAddress to, size_t pitch, Element value, size_t width,
            size_t height) {
  fill2DAsync(recorder, call, to, pitch, value, width, height, nullptr);
}
template <class Element>
void fillAsync(Recorder& recorder, Call& call, DeviceAddress to, Element value, size_t count, CUstream stream) {
  fill2DAsync(recorder, call, to, 0, value, count, 1, stream);
}
template <class Element>
void fill(Recorder& recorder, Call& call, DeviceAddress to, Element value, size_t count) {
  fillAsync(recorder, call, to, value, count, nullptr);
}

// hooks_launch.cpp
void launchEx(Recorder& recorder, Call& call, const CUlaunchConfig* config, CUfunction function, void** arguments,
              void** extra);
void launch(Recorder& recorder, Call& call, CUfunction function, unsigned gridX, unsigned gridY, unsigned gridZ,
            unsigned blockX, unsigned blockY, unsigned blockZ, unsigned sharedBytes, CUstream stream, void** arguments,
            void** extra);
void launchCooperative(Recorder& recorder, Call& call, CUfunction function, unsigned gridX, unsigned gridY,
                       unsigned gridZ, unsigned blockX, unsigned blockY, unsigned blockZ, unsigned sharedBytes,
                       CUstream stream, void** arguments);

// hooks_ordering.cpp
void recordEvent(Recorder& recorder, Call& call, CUevent event, CUstream stream);
void waitForEvent(Recorder& recorder, Call& call, CUstream stream, CUevent event);
void hostWaitForStream(Recorder& recorder, Call& call, CUstream stream);
void hostWaitForEvent(Recorder& recorder, Call& call, CUevent event);
void hostWaitForDevice(Recorder& recorder, Call& call);
void destroyStream(Recorder& recorder, Call& call, CUstream stream);
void beginCapture(Recorder& recorder, Call& call, CUstream stream);
void endCapture(Recorder& recorder, Call& call, CUstream stream);

}  // namespace gpurr::hook
