// For calls that are not the driver's: finds the function that the program would have called without us.
#pragma once

#include <string_view>

namespace gpurr {

// In the loaded library whose file name starts with `library`; null if there is none. RTLD_NEXT would not do, since
// Python loads such libraries privately.
void* symbolInLoaded(std::string_view library, const char* symbol) noexcept;

}  // namespace gpurr
