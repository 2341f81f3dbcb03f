# PTX covers the GPUs that have no cubin here.
set(targets -gencode arch=compute_75,code=compute_75 -gencode arch=compute_90,code=sm_90)
# Built as most CUDA programs are, with a static runtime; and with a shared one, for dry runs.
gpurr_nvcc(${CMAKE_RUNTIME_OUTPUT_DIRECTORY}/heat heat.cu ${targets})
gpurr_nvcc(${CMAKE_RUNTIME_OUTPUT_DIRECTORY}/heat-shared heat.cu ${targets} -cudart shared)
