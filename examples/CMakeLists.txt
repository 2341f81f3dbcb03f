# Built as most CUDA programs are: the runtime is linked statically. PTX covers the GPUs that have no cubin here.
gpurr_nvcc(${CMAKE_RUNTIME_OUTPUT_DIRECTORY}/heat heat.cu
  -gencode arch=compute_75,code=compute_75 -gencode arch=compute_90,code=sm_90)
