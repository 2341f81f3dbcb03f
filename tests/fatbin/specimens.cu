// One kernel or variable for each thing that a cubin can say. Nothing here is ever run.

struct Large {
  char bytes[5000];  // more than the first kind of parameter record can describe
};

__device__ int counters[10];
__device__ double initialised = 1.5;
__constant__ float weights[64];
__managed__ short shared[3];
static __device__ int internal[5];

__device__ __noinline__ float weigh(int index) { return weights[index % 64] * static_cast<float>(initialised); }

extern "C" {

__global__ void empty() {}

__global__ void mixed(char tag, double* out, short count) { out[count] = weigh(tag) + shared[tag] + internal[tag]++; }

__global__ void large(int index, Large value) { counters[0] = value.bytes[index]; }

__global__ void __launch_bounds__(128) bounded(float* data) {
  __shared__ float tile[300];
  tile[threadIdx.x] = data[threadIdx.x];
  __syncthreads();
  data[threadIdx.x] = tile[299 - threadIdx.x];
}

__global__ void stacked(int* data) {
  volatile int scratch[100];
  scratch[data[0]] = data[1];
  data[2] = scratch[data[3]];
}

#if __CUDA_ARCH__ >= 900
__global__ void __cluster_dims__(2, 1, 1) clustered(int* data) { data[blockIdx.x] = 1; }
#else
__global__ void clustered(int* data) { data[blockIdx.x] = 1; }
#endif
}

int main() { return 0; }
