// Catch2, version 2 or 3, and what the tests add to it.
#pragma once

#if __has_include(<catch2/catch_test_macros.hpp>)
#include <catch2/catch_approx.hpp>
#include <catch2/catch_session.hpp>
#include <catch2/catch_test_macros.hpp>
#include <catch2/generators/catch_generators.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>
#else
#define CATCH_CONFIG_ENABLE_CHRONO_STRINGMAKER
#include <catch2/catch.hpp>
#endif

#include <string>

#include "support/error.h"

namespace gpurr::test {

using namespace std::chrono_literals;

#if __has_include(<catch2/catch_test_macros.hpp>)
inline auto has(const std::string& text) { return Catch::Matchers::ContainsSubstring(text); }
using Catch::Approx;
#else
inline auto has(const std::string& text) { return Catch::Matchers::Contains(text); }
#endif

// The Error that `action` throws. If it throws none, the test fails.
template <class Action>
Error errorFrom(const Action& action) {
  try {
    action();
  } catch (const Error& error) {
    return error;
  }
  throw std::logic_error("an error was expected");
}

}  // namespace gpurr::test
