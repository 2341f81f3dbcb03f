"""Times a report on a million blocks. Usage: benchmark.py GPURR"""

import statistics
import sys

from browser import chromium, show_report
from workbench import Workbench

bench = Workbench(sys.argv[1])

# Reading a pixel makes the browser finish what it was told to draw.
ZOOM_IN = """
const times = [];
for (let length = view.total; length > 1000; length /= 1.5) {
  Object.assign(view, { from: (view.total - length) / 2, to: (view.total + length) / 2 });
  const start = performance.now();
  for (const timeline of timelines) {
    timeline.draw();
    timeline.canvas.getContext("2d").getImageData(0, 0, 1, 1);
  }
  times.push(performance.now() - start);
}
return times;
"""


def time_report():
    with chromium() as browser:
        show_report(browser, bench, bench.make_trace("blocks", 1), bench.make_trace("blocks", 2))
        loaded = browser.execute_script("return performance.getEntriesByType('navigation')[0].loadEventEnd")
        frames = browser.execute_script(ZOOM_IN)
    megabytes = (bench.folder / "report.html").stat().st_size / 1e6
    print(f"report of two runs of a million blocks each: {megabytes:.0f} MB, loaded in {loaded / 1000:.2f} s")
    print(f"  a frame takes {statistics.median(frames):.0f} ms, at worst {max(frames):.0f}; of {len(frames)} zooms")


time_report()
