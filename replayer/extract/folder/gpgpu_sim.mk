# First source GPGPU-Sim's setup_environment, which sets GPGPUSIM_ROOT, GPGPUSIM_CONFIG and CUDA_INSTALL_PATH.
SMS ?= @SMS@
CONFIG ?= $(GPGPUSIM_ROOT)/configs/tested-cfgs/SM7_QV100
SIMULATOR ?= $(GPGPUSIM_ROOT)/lib/$(GPGPUSIM_CONFIG)
CUDA_MAJOR ?= $(shell $(CUDA_INSTALL_PATH)/bin/nvcc --version | sed -n 's/.*release \([0-9]*\).*/\1/p')
CXXFLAGS ?= -O1
WORK = run-$(SMS)

# A later line of the configuration overrides an earlier one. The simulator may exit with 0 after an error of its own, so
# only the program's last line shows that it passed.
run: launch kernel.fatbin toolkit
	rm -rf $(WORK) && cp -r $(CONFIG) $(WORK)
	printf '\n-gpgpu_n_clusters $(SMS)\n-gpgpu_n_cores_per_cluster 1\n' >> $(WORK)/gpgpusim.config
	cd $(WORK) && CUDA_INSTALL_PATH=../toolkit LD_LIBRARY_PATH=$(SIMULATOR):.. CUOBJDUMP_SIM_FILE=unused \
	    PYTORCH_BIN=../kernel.fatbin ../launch > log 2>&1; \
	    grep gpu_tot_sim_cycle log; grep ^PASSED log || { tail log; exit 1; }

# The simulator reads what ptxas prints, and stops at two things that newer versions say.
toolkit:
	mkdir -p toolkit/bin && ln -s $(CUDA_INSTALL_PATH)/bin/cuobjdump toolkit/bin/
	printf '%s\n' '#!/bin/bash' 'set -o pipefail' \
	    '$(CUDA_INSTALL_PATH)/bin/ptxas "$$@" 2>&1 | sed "s/, used [0-9]* barriers//; /Compile time/d" >&2' > toolkit/bin/ptxas
	chmod +x toolkit/bin/ptxas

kernel.fatbin: kernel.ptx
	$(CUDA_INSTALL_PATH)/bin/fatbinary -64 --create=$@ --image3=kind=ptx,sm=@ARCHITECTURE@,file=$<

# The simulator reads the version of CUDA from the name of the program's last library, so that is an empty one.
launch: main.cpp launch.cpp reproducer.h
	@test -e $(SIMULATOR)/libcudart.so || { echo "GPGPU-Sim is not in $(SIMULATOR); source its setup_environment"; exit 1; }
	$(CXX) -shared -x c++ /dev/null -Wl,-soname,libcudart.so.$(CUDA_MAJOR) -o libcudart.so.$(CUDA_MAJOR)
	$(CXX) -std=c++17 $(CXXFLAGS) -o $@ main.cpp launch.cpp \
	    -Wl,--no-as-needed -L$(SIMULATOR) -lcudart ./libcudart.so.$(CUDA_MAJOR)

clean:
	rm -rf launch kernel.fatbin libcudart.so.* run-* toolkit

.PHONY: run clean
