# It needs a C++17 compiler, cuda.h and the driver.
NVCC := $(realpath $(shell command -v nvcc))
CUDA_HOME ?= $(if $(NVCC),$(dir $(NVCC))..,/usr/local/cuda)
CXXFLAGS ?= -O1
REPEAT ?= 20

run: launch
	./launch $(REPEAT) $(CODE)

profile: launch
	ncu $(NCU_FLAGS) ./launch 0 $(CODE)

sanitize: launch
	compute-sanitizer --error-exitcode 1 $(SANITIZER_FLAGS) ./launch 0 $(CODE)

launch: main.cpp launch.cpp reproducer.h
	$(CXX) -std=c++17 $(CXXFLAGS) -I$(CUDA_HOME)/include -o $@ main.cpp launch.cpp \
	    -L$(CUDA_HOME)/lib64/stubs -L$(CUDA_HOME)/lib/stubs $(LDFLAGS) -lcuda

clean:
	rm -f launch

.PHONY: run profile sanitize clean
