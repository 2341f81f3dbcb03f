// The CUDA runtime's calls, made of the driver's. The toolkit's prototypes are not included, since this serves two
// versions of them; its types are, and are those of the driver under other names.
#pragma once

#include <cuda.h>
#include <driver_types.h>

#include <exception>
#include <source_location>

#define GPURR_RUNTIME extern "C" [[gnu::visibility("default")]]

namespace gpurr::dry_run {

class Failure : public std::exception {
 public:
  explicit Failure(cudaError_t code) : code_(code) {}
  cudaError_t code() const { return code_; }

 private:
  cudaError_t code_;
};

inline void require(bool holds, cudaError_t otherwise = cudaErrorInvalidValue) {
  if (!holds) throw Failure(otherwise);
}

// Both APIs give an error the same number.
inline void check(CUresult result) { require(result == CUDA_SUCCESS, static_cast<cudaError_t>(result)); }

template <class T>
T& required(T* pointer) {
  require(pointer != nullptr);
  return *pointer;
}

// Set while a program calls the twin of an entry point that means its thread's own stream by the null stream.
inline thread_local bool usesPerThreadStream = false;

inline CUstream resolved(CUstream stream = nullptr) {
  return stream == nullptr && usesPerThreadStream ? CU_STREAM_PER_THREAD : stream;
}

void useDevice(int device);
void ensureContext();
void resetContext();
// Keeps an error for cudaGetLastError, and names a call that is not supported.
cudaError_t conclude(cudaError_t code, const char* signature) noexcept;

// The body of an entry point.
template <class Body>
cudaError_t serve(const Body& body, std::source_location caller = std::source_location::current()) noexcept {
  try {
    ensureContext();
    if constexpr (std::is_void_v<decltype(body())>) {
      body();
    } else {
      check(body());
    }
    return cudaSuccess;
  } catch (const Failure& failure) {
    return conclude(failure.code(), caller.function_name());
  } catch (const std::exception&) {
    return conclude(cudaErrorUnknown, caller.function_name());
  }
}

// Of a variable that the program registered.
CUdeviceptr addressOfSymbol(const void* symbol, size_t& size);

}  // namespace gpurr::dry_run
