// An object that is made before the window opens gives the GPU work when the program exits.

#include <cuda_runtime.h>

#include <cstdio>

namespace {

__global__ void countUp(unsigned* count) { ++*count; }

class Counter {
 public:
  Counter() { cudaMalloc(&count_, sizeof *count_); }
  Counter(const Counter&) = delete;
  Counter& operator=(const Counter&) = delete;
  ~Counter() {
    add(7);
    std::printf("%s\n", cudaGetErrorName(cudaDeviceSynchronize()));
  }

  void add(int times) const {
    for (int time = 0; time < times; ++time) countUp<<<1, 1>>>(count_);
  }

 private:
  unsigned* count_ = nullptr;
};

}  // namespace

int main() {
  static const Counter counter;
  counter.add(10);
}
