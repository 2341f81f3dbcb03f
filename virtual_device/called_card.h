// Which of the virtual GPUs a call is for. They share their addresses and their code, and nothing else.
#pragma once

namespace gpurr::virtual_device {

// Set as each call begins: to the device that it names, or else to that of the thread's context.
inline thread_local int calledCard = 0;

}  // namespace gpurr::virtual_device
