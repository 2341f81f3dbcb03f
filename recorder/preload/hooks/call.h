// One call that the program made to the driver, on its way through a hook.
#pragma once

#include <cuda.h>

#include <array>
#include <optional>
#include <tuple>
#include <utility>

#include "driver/fault.h"

namespace gpurr::inline recorder {

// On 64-bit Linux every integer or pointer argument takes one word, whatever its type. So one signature can forward
// any call, even one that the toolkit we were built with does not declare. Calls that take floats cannot be hooked.
using Word = uintptr_t;
using Words14 = std::array<Word, 14>;

class Call {
 public:
  Call(void* real, const Words14& arguments, bool perThreadDefaultStream)
      : real_(real), arguments_(arguments), perThreadDefaultStream_(perThreadDefaultStream) {}

  // Passes the call on to the driver. Only the first time counts, so that it is made once whatever a hook does.
  CUresult forward() {
    if (!result_) result_ = callReal(arguments_);
    return *result_;
  }
  // The program gets this result, and the call is not forwarded any more.
  void answer(CUresult result) { result_ = result; }
  bool succeeds() { return forward() == CUDA_SUCCESS; }
  // A launch that waits for its kernel, as under CUDA_LAUNCH_BLOCKING, fails with that kernel's fault.
  bool mayHaveLaunched() { return succeeds() || isKernelFault(forward()); }

  // Lets forward() try again, after a failure that the hook may have caused.
  void forgetFailure() {
    if (result_ != CUDA_SUCCESS) result_.reset();
  }

  // Asks the same entry point something else.
  template <class... Pointers>
  CUresult repeatWith(Pointers*... arguments) const {
    return callReal({reinterpret_cast<Word>(arguments)...});
  }

  // Resolves the null stream, whose meaning depends on the entry point.
  CUstream stream(CUstream given = nullptr) const {
    if (given != nullptr) return given;
    return perThreadDefaultStream_ ? CU_STREAM_PER_THREAD : CU_STREAM_LEGACY;
  }

  template <class T>
  T argument(size_t index) const {
    static_assert(sizeof(T) <= sizeof(Word) && !std::is_floating_point_v<T>);
    return loadUnaligned<T>(&arguments_[index]);
  }

 private:
  CUresult callReal(const Words14& arguments) const {
    if (real_ == nullptr) [[unlikely]]
      return CUDA_ERROR_NOT_SUPPORTED;
    const auto call = [&](auto... words) {
      return reinterpret_cast<CUresult (*)(decltype(words)...)>(real_)(words...);
    };
    return std::apply(call, arguments);
  }

  void* real_;
  const Words14& arguments_;
  bool perThreadDefaultStream_;
  std::optional<CUresult> result_;
};

}  // namespace gpurr::inline recorder
