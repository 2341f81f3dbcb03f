# A project of its own, which uses an installed gpurr: cmake -S examples/sweep -B sweep -DCMAKE_PREFIX_PATH=PREFIX
cmake_minimum_required(VERSION 3.25)
project(sweep CXX)
find_package(gpurr 0.1 REQUIRED COMPONENTS library)
add_executable(sweep sweep.cpp)
target_link_libraries(sweep PRIVATE gpurr::api)
