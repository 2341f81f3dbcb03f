"""Times compare on a million launches, and a report on a million blocks. Usage: benchmark.py BUILD"""

import resource
import statistics
import time

from browser import chromium, show_report
from workbench import Workbench

bench = Workbench()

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


def time_compare():
    traces = [bench.make_trace("launches", seed) for seed in (1, 2)]
    walls, cpus = [], []
    for _ in range(5):
        start, used = time.perf_counter(), sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
        result = bench.json("compare", *traces)
        walls.append(time.perf_counter() - start)
        cpus.append(sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - used)
    print(f"compare: {result['alignment']}, {result['new']['repetitions']} repetitions")
    print(f"  {statistics.median(walls):.2f} s, and {statistics.median(cpus):.2f} s of CPU time; medians of 5")
    print(f"  at most {resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss / 2**20:.1f} GiB resident")


def time_report():
    with chromium() as browser:
        show_report(browser, bench, bench.make_trace("blocks", 1), bench.make_trace("blocks", 2))
        loaded = browser.execute_script("return performance.getEntriesByType('navigation')[0].loadEventEnd")
        frames = browser.execute_script(ZOOM_IN)
    megabytes = (bench.folder / "report.html").stat().st_size / 1e6
    print(f"report of two runs of a million blocks each: {megabytes:.0f} MB, loaded in {loaded / 1000:.2f} s")
    print(f"  a frame takes {statistics.median(frames):.0f} ms, at worst {max(frames):.0f}; of {len(frames)} zooms")


time_compare()
time_report()
