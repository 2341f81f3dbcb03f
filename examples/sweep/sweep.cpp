// Prints a trace's time in partitions of many sizes, and names the smallest that is at most 25% slower.
#include "api/sweep.h"

#include <iostream>

int main(int argc, char** argv) try {
  if (argc != 2) throw std::invalid_argument("usage: sweep TRACE");
  const gpurr::api::Swept result = gpurr::api::sweep(
      {.trace = argv[1], .options = {.layouts = {"packed"}, .target = gpurr::Target{.factor = 1.25}}},
      {.onNote = [](const gpurr::Diagnostic& note) { std::cerr << "note: " << note.text() << '\n'; }});

  const gpurr::Sweep& sweep = result.sweep;
  for (const gpurr::Sweep::Point& point : sweep.points) {
    if (!point.obstacle) std::cout << point.sms << " SMs: " << point.time.count() << " ns\n";
  }
  if (sweep.smallest) std::cout << "enough: " << sweep.points[*sweep.smallest].partition << '\n';
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
