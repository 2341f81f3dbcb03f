// The CUDA driver, loaded at run time: offline commands start without one, and old ones lack some calls.
#pragma once

#include <cuda.h>

#include <string>

#include "support/basics.h"
#include "support/error.h"

namespace gpurr::inline driver {

constexpr int kOldestDriver = 12040;

class DriverError : public Error {
 public:
  DriverError(CUresult result, const std::string& message) : Error(ErrorKind::unavailable, message), result_(result) {}
  CUresult result() const { return result_; }

 private:
  CUresult result_;
};

class Driver : Immovable {
  void* library_;  // never closed: the driver does not survive that

  template <class Signature>
  class Call;

  template <class... Args>
  class Call<CUresult(Args...)> {
   public:
    Call(const Driver* driver, const char* symbol)
        : driver_(driver), symbol_(symbol), function_(reinterpret_cast<CUresult (*)(Args...)>(driver->find(symbol))) {}

    // Throws DriverError.
    void operator()(Args... arguments) const { driver_->check(attempt(arguments...), symbol_); }
    CUresult attempt(Args... arguments) const noexcept {
      return function_ != nullptr ? function_(arguments...) : CUDA_ERROR_NOT_SUPPORTED;
    }
    bool succeeds(Args... arguments) const noexcept { return attempt(arguments...) == CUDA_SUCCESS; }

   private:
    const Driver* driver_;
    const char* symbol_;
    CUresult (*function_)(Args...);
  };

 public:
  // Throws if the library is missing or too old. Does not initialise CUDA.
  explicit Driver(const char* library = "libcuda.so.1");

  void* find(const char* symbol) const;
  std::string path() const;
  uint32_t version() const;
  std::string nameOf(CUresult result) const;
  void check(CUresult result, const char* call) const;

  // Symbols are spelt out, so that they are those of the oldest supported driver whichever toolkit built us.
  Call<decltype(cuDriverGetVersion)> driverGetVersion{this, "cuDriverGetVersion"};
  Call<decltype(cuGetErrorName)> getErrorName{this, "cuGetErrorName"};
  Call<decltype(cuGetExportTable)> getExportTable{this, "cuGetExportTable"};
  Call<decltype(cuInit)> init{this, "cuInit"};

  Call<decltype(cuDeviceGet)> deviceGet{this, "cuDeviceGet"};
  Call<decltype(cuDeviceGetAttribute)> deviceGetAttribute{this, "cuDeviceGetAttribute"};
  Call<decltype(cuDeviceGetCount)> deviceGetCount{this, "cuDeviceGetCount"};
  Call<decltype(cuDeviceGetName)> deviceGetName{this, "cuDeviceGetName"};
  Call<decltype(cuDeviceGetUuid)> deviceGetUuid{this, "cuDeviceGetUuid_v2"};
  Call<decltype(cuDeviceTotalMem)> deviceTotalMem{this, "cuDeviceTotalMem_v2"};
  Call<decltype(cuDevicePrimaryCtxGetState)> primaryCtxGetState{this, "cuDevicePrimaryCtxGetState"};
  Call<decltype(cuDevicePrimaryCtxRelease)> primaryCtxRelease{this, "cuDevicePrimaryCtxRelease_v2"};
  Call<decltype(cuDevicePrimaryCtxRetain)> primaryCtxRetain{this, "cuDevicePrimaryCtxRetain"};

  Call<decltype(cuCtxFromGreenCtx)> ctxFromGreenCtx{this, "cuCtxFromGreenCtx"};
  Call<decltype(cuCtxGetCurrent)> ctxGetCurrent{this, "cuCtxGetCurrent"};
  Call<decltype(cuCtxGetDevice)> ctxGetDevice{this, "cuCtxGetDevice"};
  Call<decltype(cuCtxGetCacheConfig)> ctxGetCacheConfig{this, "cuCtxGetCacheConfig"};
  Call<decltype(cuCtxGetLimit)> ctxGetLimit{this, "cuCtxGetLimit"};
  Call<decltype(cuCtxResetPersistingL2Cache)> ctxResetPersistingL2{this, "cuCtxResetPersistingL2Cache"};
  Call<decltype(cuCtxPopCurrent)> ctxPopCurrent{this, "cuCtxPopCurrent_v2"};
  Call<decltype(cuCtxPushCurrent)> ctxPushCurrent{this, "cuCtxPushCurrent_v2"};
  Call<CUresult(CUcontext, CUevent)> ctxRecordEvent{this, "cuCtxRecordEvent"};  // from 12.5
  Call<CUresult(CUcontext, CUevent)> ctxWaitEvent{this, "cuCtxWaitEvent"};      // from 12.5
  Call<decltype(cuCtxSetLimit)> ctxSetLimit{this, "cuCtxSetLimit"};
  Call<decltype(cuCtxSynchronize)> ctxSynchronize{this, "cuCtxSynchronize"};

  Call<decltype(cuFuncGetAttribute)> funcGetAttribute{this, "cuFuncGetAttribute"};
  Call<decltype(cuFuncGetModule)> funcGetModule{this, "cuFuncGetModule"};
  Call<decltype(cuFuncGetName)> funcGetName{this, "cuFuncGetName"};
  Call<decltype(cuFuncGetParamInfo)> funcGetParamInfo{this, "cuFuncGetParamInfo"};
  Call<decltype(cuFuncLoad)> funcLoad{this, "cuFuncLoad"};
  Call<decltype(cuFuncSetAttribute)> funcSetAttribute{this, "cuFuncSetAttribute"};
  Call<decltype(cuFuncSetCacheConfig)> funcSetCacheConfig{this, "cuFuncSetCacheConfig"};
  Call<decltype(cuKernelGetFunction)> kernelGetFunction{this, "cuKernelGetFunction"};
  Call<decltype(cuKernelGetName)> kernelGetName{this, "cuKernelGetName"};
  Call<CUresult(CUlibrary*, CUkernel)> kernelGetLibrary{this, "cuKernelGetLibrary"};  // from 12.5
  Call<decltype(cuLaunchHostFunc)> launchHostFunc{this, "cuLaunchHostFunc"};
  Call<decltype(cuLaunchKernelEx)> launchKernelEx{this, "cuLaunchKernelEx"};
  Call<decltype(cuLibraryGetKernel)> libraryGetKernel{this, "cuLibraryGetKernel"};
  Call<decltype(cuLibraryLoadData)> libraryLoadData{this, "cuLibraryLoadData"};
  Call<decltype(cuModuleGetFunction)> moduleGetFunction{this, "cuModuleGetFunction"};
  Call<decltype(cuModuleGetGlobal)> moduleGetGlobal{this, "cuModuleGetGlobal_v2"};
  Call<decltype(cuModuleLoadData)> moduleLoadData{this, "cuModuleLoadData"};
  Call<decltype(cuModuleUnload)> moduleUnload{this, "cuModuleUnload"};

  Call<decltype(cuMemAddressFree)> memAddressFree{this, "cuMemAddressFree"};
  Call<decltype(cuMemAddressReserve)> memAddressReserve{this, "cuMemAddressReserve"};
  Call<decltype(cuMemAlloc)> memAlloc{this, "cuMemAlloc_v2"};
  Call<decltype(cuMemCreate)> memCreate{this, "cuMemCreate"};
  Call<decltype(cuMemFree)> memFree{this, "cuMemFree_v2"};
  Call<decltype(cuMemFreeHost)> memFreeHost{this, "cuMemFreeHost"};
  Call<decltype(cuMemGetAddressRange)> memGetAddressRange{this, "cuMemGetAddressRange_v2"};
  Call<decltype(cuMemHostAlloc)> memHostAlloc{this, "cuMemHostAlloc"};
  Call<decltype(cuMemHostGetDevicePointer)> memHostGetDevicePointer{this, "cuMemHostGetDevicePointer_v2"};
  Call<decltype(cuMemHostRegister)> memHostRegister{this, "cuMemHostRegister_v2"};
  Call<decltype(cuMemHostUnregister)> memHostUnregister{this, "cuMemHostUnregister"};
  Call<decltype(cuMemMap)> memMap{this, "cuMemMap"};
  Call<decltype(cuMemRelease)> memRelease{this, "cuMemRelease"};
  Call<decltype(cuMemSetAccess)> memSetAccess{this, "cuMemSetAccess"};
  Call<decltype(cuMemUnmap)> memUnmap{this, "cuMemUnmap"};
  Call<decltype(cuPointerGetAttributes)> pointerGetAttributes{this, "cuPointerGetAttributes"};

  Call<decltype(cuMemcpyAsync)> memcpyAsync{this, "cuMemcpyAsync"};
  Call<decltype(cuMemcpy3DAsync)> memcpy3DAsync{this, "cuMemcpy3DAsync_v2"};
  Call<decltype(cuMemsetD8Async)> memsetD8Async{this, "cuMemsetD8Async"};
  Call<decltype(cuMemsetD16Async)> memsetD16Async{this, "cuMemsetD16Async"};
  Call<decltype(cuMemsetD32Async)> memsetD32Async{this, "cuMemsetD32Async"};
  Call<decltype(cuMemsetD2D8Async)> memsetD2D8Async{this, "cuMemsetD2D8Async"};
  Call<decltype(cuMemsetD2D16Async)> memsetD2D16Async{this, "cuMemsetD2D16Async"};
  Call<decltype(cuMemsetD2D32Async)> memsetD2D32Async{this, "cuMemsetD2D32Async"};

  Call<decltype(cuArray3DCreate)> array3DCreate{this, "cuArray3DCreate_v2"};
  Call<decltype(cuArray3DGetDescriptor)> array3DGetDescriptor{this, "cuArray3DGetDescriptor_v2"};
  Call<decltype(cuArrayDestroy)> arrayDestroy{this, "cuArrayDestroy"};
  Call<decltype(cuMipmappedArrayCreate)> mipmappedArrayCreate{this, "cuMipmappedArrayCreate"};
  Call<decltype(cuMipmappedArrayDestroy)> mipmappedArrayDestroy{this, "cuMipmappedArrayDestroy"};
  Call<decltype(cuMipmappedArrayGetLevel)> mipmappedArrayGetLevel{this, "cuMipmappedArrayGetLevel"};
  Call<decltype(cuSurfObjectCreate)> surfObjectCreate{this, "cuSurfObjectCreate"};
  Call<decltype(cuSurfObjectDestroy)> surfObjectDestroy{this, "cuSurfObjectDestroy"};
  Call<decltype(cuTexObjectCreate)> texObjectCreate{this, "cuTexObjectCreate"};
  Call<decltype(cuTexObjectDestroy)> texObjectDestroy{this, "cuTexObjectDestroy"};

  Call<decltype(cuGraphChildGraphNodeGetGraph)> graphChildGraph{this, "cuGraphChildGraphNodeGetGraph"};
  Call<decltype(cuGraphEventRecordNodeGetEvent)> graphRecordedEvent{this, "cuGraphEventRecordNodeGetEvent"};
  Call<decltype(cuGraphEventWaitNodeGetEvent)> graphAwaitedEvent{this, "cuGraphEventWaitNodeGetEvent"};
  Call<CUresult(CUgraphNode, CUgraphNode*, CUgraphEdgeData*, size_t*)> graphNodeDependencies{
      this, "cuGraphNodeGetDependencies_v2"};
  Call<decltype(cuGraphBatchMemOpNodeGetParams)> graphMemOpParams{this, "cuGraphBatchMemOpNodeGetParams"};
  Call<decltype(cuGraphMemAllocNodeGetParams)> graphAllocParams{this, "cuGraphMemAllocNodeGetParams"};
  Call<decltype(cuGraphMemFreeNodeGetParams)> graphFreeParams{this, "cuGraphMemFreeNodeGetParams"};
  Call<decltype(cuGraphGetNodes)> graphGetNodes{this, "cuGraphGetNodes"};
  Call<decltype(cuGraphKernelNodeGetAttribute)> graphKernelAttribute{this, "cuGraphKernelNodeGetAttribute"};
  Call<decltype(cuGraphKernelNodeGetParams)> graphKernelParams{this, "cuGraphKernelNodeGetParams_v2"};
  Call<decltype(cuGraphMemcpyNodeGetParams)> graphMemcpyParams{this, "cuGraphMemcpyNodeGetParams"};
  Call<decltype(cuGraphMemsetNodeGetParams)> graphMemsetParams{this, "cuGraphMemsetNodeGetParams"};
  Call<decltype(cuGraphNodeGetType)> graphNodeGetType{this, "cuGraphNodeGetType"};

  Call<decltype(cuGraphCreate)> graphCreate{this, "cuGraphCreate"};
  Call<decltype(cuGraphAddKernelNode)> graphAddKernelNode{this, "cuGraphAddKernelNode_v2"};
  Call<CUresult(CUgraphNode*, CUgraph, const CUgraphNode*, const CUgraphEdgeData*, size_t, CUgraphNodeParams*)>
      graphAddNode{this, "cuGraphAddNode_v2"};
  Call<decltype(cuGraphConditionalHandleCreate)> graphCreateCondition{this, "cuGraphConditionalHandleCreate"};
  Call<CUresult(CUgraph, const CUgraphNode*, const CUgraphNode*, const CUgraphEdgeData*, size_t)> graphAddDependencies{
      this, "cuGraphAddDependencies_v2"};
  Call<decltype(cuGraphClone)> graphClone{this, "cuGraphClone"};
  Call<decltype(cuGraphDestroyNode)> graphDestroyNode{this, "cuGraphDestroyNode"};
  Call<decltype(cuGraphDestroy)> graphDestroy{this, "cuGraphDestroy"};
  Call<decltype(cuGraphExecDestroy)> graphExecDestroy{this, "cuGraphExecDestroy"};
  Call<decltype(cuGraphInstantiate)> graphInstantiate{this, "cuGraphInstantiateWithFlags"};
  Call<decltype(cuGraphExecKernelNodeSetParams)> graphExecSetKernel{this, "cuGraphExecKernelNodeSetParams_v2"};
  Call<decltype(cuGraphLaunch)> graphLaunch{this, "cuGraphLaunch"};
  Call<decltype(cuGraphUpload)> graphUpload{this, "cuGraphUpload"};
  Call<decltype(cuStreamBeginCapture)> streamBeginCapture{this, "cuStreamBeginCapture_v2"};
  Call<decltype(cuStreamEndCapture)> streamEndCapture{this, "cuStreamEndCapture"};

  Call<decltype(cuDeviceGetDevResource)> deviceGetDevResource{this, "cuDeviceGetDevResource"};
  Call<decltype(cuDevResourceGenerateDesc)> devResourceGenerateDesc{this, "cuDevResourceGenerateDesc"};
  Call<decltype(cuDevSmResourceSplitByCount)> devSmResourceSplitByCount{this, "cuDevSmResourceSplitByCount"};
  Call<decltype(cuGreenCtxCreate)> greenCtxCreate{this, "cuGreenCtxCreate"};
  Call<decltype(cuGreenCtxDestroy)> greenCtxDestroy{this, "cuGreenCtxDestroy"};
  Call<decltype(cuGreenCtxGetDevResource)> greenCtxGetDevResource{this, "cuGreenCtxGetDevResource"};
  Call<CUresult(CUstream*, CUgreenCtx, unsigned, int)> greenCtxStreamCreate{this,
                                                                            "cuGreenCtxStreamCreate"};  // from 12.5

  Call<CUresult()> profilerStart{this, "cuProfilerStart"};
  Call<CUresult()> profilerStop{this, "cuProfilerStop"};

  Call<decltype(cuEventCreate)> eventCreate{this, "cuEventCreate"};
  Call<decltype(cuEventDestroy)> eventDestroy{this, "cuEventDestroy_v2"};
  Call<decltype(cuEventElapsedTime)> eventElapsedTime{this, "cuEventElapsedTime"};
  Call<decltype(cuEventQuery)> eventQuery{this, "cuEventQuery"};
  Call<decltype(cuEventRecord)> eventRecord{this, "cuEventRecord"};
  Call<decltype(cuStreamCreateWithPriority)> streamCreateWithPriority{this, "cuStreamCreateWithPriority"};
  Call<decltype(cuStreamDestroy)> streamDestroy{this, "cuStreamDestroy_v2"};
  Call<decltype(cuStreamGetAttribute)> streamGetAttribute{this, "cuStreamGetAttribute"};
  Call<decltype(cuStreamGetCtx)> streamGetCtx{this, "cuStreamGetCtx"};
  Call<decltype(cuStreamGetFlags)> streamGetFlags{this, "cuStreamGetFlags"};
  Call<decltype(cuStreamGetId)> streamGetId{this, "cuStreamGetId"};
  Call<decltype(cuCtxGetStreamPriorityRange)> ctxGetStreamPriorityRange{this, "cuCtxGetStreamPriorityRange"};
  Call<decltype(cuStreamGetPriority)> streamGetPriority{this, "cuStreamGetPriority"};
  Call<decltype(cuStreamIsCapturing)> streamIsCapturing{this, "cuStreamIsCapturing"};
  Call<decltype(cuStreamQuery)> streamQuery{this, "cuStreamQuery"};
  Call<decltype(cuStreamSynchronize)> streamSynchronize{this, "cuStreamSynchronize"};
  Call<decltype(cuStreamWaitEvent)> streamWaitEvent{this, "cuStreamWaitEvent"};
  Call<decltype(cuStreamWriteValue32)> streamWriteValue32{this, "cuStreamWriteValue32_v2"};
  Call<decltype(cuThreadExchangeStreamCaptureMode)> exchangeCaptureMode{this, "cuThreadExchangeStreamCaptureMode"};
};

}  // namespace gpurr::inline driver
