"""Uses reports as a reader would, in headless Chromium. Usage: check_report.py GPURR"""

import math
import os
import shutil
import sys
from unittest import mock

from browser import chromium, settle, show_report
from workbench import RESNET, ROOT, Workbench

bench = Workbench(sys.argv[1])
MASKED, IDLE = [211, 215, 222], [247, 248, 251]


def find_all(browser, selector):
    return browser.find_elements("css selector", selector)


def texts(browser, selector):
    return [node.get_attribute("textContent") for node in find_all(browser, selector) if node.is_displayed()]


def point_of(browser, panel, sm, time):
    """On that panel's canvas, and in the window."""
    script = """const [panel, sm, time] = arguments, one = timelines[panel], box = one.canvas.getBoundingClientRect();
                const [x, y] = [one.xOf(time), one.rows[one.rowOfSm[sm]].top + 1];
                return [[x, y], [x + box.left, y + box.top]];"""
    return browser.execute_script(script, panel, sm, time)


def colour_at(browser, panel, sm, time):
    script = "return [...timelines[arguments[0]].canvas.getContext('2d').getImageData(...arguments[1], 1, 1).data]"
    return browser.execute_script(script, panel, point_of(browser, panel, sm, time)[0])[:3]


def mouse(browser, kind, panel, sm, time, **details):
    x, y = point_of(browser, panel, sm, time)[1]
    browser.execute_cdp_cmd("Input.dispatchMouseEvent", {"type": kind, "x": x, "y": y, **details})
    settle(browser)


def shown_time(browser):
    return browser.execute_script("return [view.from, view.to]")


def check_timelines(browser, half):
    launch = max(half["launches"], key=lambda one: one["end_ns"] - one["start_ns"])
    start, end = launch["start_ns"], launch["end_ns"]
    middle = (start + end) / 2
    used = launch["blocks_per_sm"].index(max(launch["blocks_per_sm"]))
    masked = min(set(range(132)) - set(half["sms"]))
    assert colour_at(browser, 1, masked, middle) == MASKED
    assert colour_at(browser, 0, masked, middle) != MASKED
    assert colour_at(browser, 1, used, middle) not in (MASKED, IDLE)

    mouse(browser, "mouseMoved", 1, masked, middle)
    assert "masked" in texts(browser, "#tip")[0]
    mouse(browser, "mouseMoved", 1, used, middle)
    tip = texts(browser, "#tip")[0]
    assert f"launch {launch['index']}," in tip, tip
    assert f"{launch['blocks_per_sm'][used]} of them on SM {used} (GPC" in tip, tip

    pixel = half["total_ns"] / 500
    mouse(browser, "mousePressed", 1, used, start, button="left", clickCount=1)
    mouse(browser, "mouseMoved", 1, used, end + 20 * pixel, button="left", buttons=1)
    mouse(browser, "mouseReleased", 1, used, end + 20 * pixel, button="left", clickCount=1)
    first, last = shown_time(browser)
    assert abs(first - start) < 2 * pixel and abs(last - end - 20 * pixel) < 2 * pixel
    mouse(browser, "mouseWheel", 1, used, middle, deltaX=0, deltaY=-100, modifiers=2)
    assert shown_time(browser)[1] < last
    find_all(browser, "#reset")[0].click()
    assert shown_time(browser) == [0, half["total_ns"]]


def check_table(browser):
    kernels = bench.json("compare", "full.gpurr", "half.gpurr", status=1)["kernels"]
    counts = sorted(kernel["new_launches"] for kernel in kernels)
    for expected in (counts[::-1], counts):
        find_all(browser, "th")[1].click()
        assert [int(text) for text in texts(browser, "td:nth-child(2)")] == expected
    find_all(browser, "#filter")[0].send_keys("max_pool")
    assert [name[:8] for name in texts(browser, "td.name")] == ["max_pool"]


def check_comparison(browser):
    bench.run("replay", RESNET, "--placement", "-o", "full.gpurr")
    half = bench.json("replay", f"{RESNET}@50%", "--placement", "-o", "half.gpurr")
    show_report(browser, bench, "full.gpurr", "half.gpurr")
    assert texts(browser, "#word") == ["slower"]
    assert not texts(browser, "#sweep")
    assert browser.execute_script("return performance.getEntriesByType('resource').length") == 0
    check_timelines(browser, half)
    check_table(browser)


def check_sweep(browser):
    sweep = bench.json("sweep", RESNET, "--sizes", "16,48,96", "-o", "sweep.gpurr")
    show_report(browser, bench, "sweep.gpurr")
    assert texts(browser, "#word") == [f"knee at {sweep['knee']['partition']}"]
    assert len(find_all(browser, "#curve polyline")) == 2


def show_sweep(browser, *arguments, status=0):
    found = bench.json("sweep", *arguments, "--html", "sweep.html", status=status)
    browser.get((bench.folder / "sweep.html").as_uri())
    settle(browser)
    return found


def middle_of(node):
    return node.rect["x"] + node.rect["width"] / 2, node.rect["y"] + node.rect["height"] / 2


def check_plot(browser, plot, found, member):
    """A point lies below the line of its target exactly if it meets it."""
    splits = [split for split in found["splits"] if "cannot_run" not in split]
    dots = find_all(plot, ".dot")
    line = middle_of(find_all(plot, ".target line")[0])[1]
    meets = [split["shares"][member]["judged_ns"] <= found["targets"][member]["time_ns"] for split in splits]
    assert [middle_of(dot)[1] > line for dot in dots] == meets and len(set(meets)) == 2, meets
    assert len(find_all(plot, ".error")) == len(dots)
    assert {"target", "not split"} < set(texts(plot, ".level text"))
    chosen = found["recommended"] or found["best"]
    x, y = middle_of(dots[splits.index(chosen)])
    assert math.dist((x, y), middle_of(find_all(plot, ".chosen")[0])) < 1
    browser.execute_cdp_cmd("Input.dispatchMouseEvent", {"type": "mouseMoved", "x": x, "y": y})
    settle(browser)
    best = chosen["shares"]
    assert texts(browser, "#tip > :first-child") == [best[0]["partition"]]
    percent = int(texts(browser, "#tip")[0].split()[-1].removesuffix("%"))
    assert abs(percent - 100 * best[member]["expected_error"]) < 0.6


def check_splits(browser):
    hostile = "<img src=x onerror=hacked=1>.gpurr"
    shutil.copy(RESNET.with_name("heat.gpurr"), bench.folder / hostile)
    found = show_sweep(browser, hostile, RESNET, "--sizes", "16,48,64,104", "--target", "0=3x", "--target", "1=2x")
    plots = find_all(browser, "#plots .card")
    for member in (0, 1):
        check_plot(browser, plots[member], found, member)
    assert texts(plots[0], "h2") == [hostile]
    assert texts(browser, "#commands code") == found["deployment"]["run"]
    assert browser.execute_script("return !window.hacked && document.images.length === 0")
    assert find_all(browser, ".dot")[0].value_of_css_property("fill") == "rgb(255, 255, 255)"

    show_sweep(browser, RESNET, "--sizes", "48,96", "--target", "1us", status=1)
    assert texts(browser, "#answer") == ["No partition meets the target"]
    assert len(find_all(browser, "polyline")) == 2 and not find_all(browser, ".chosen")


def check_measured_sweep(browser):
    """On the stand-in driver, if it was built."""
    stand_in = bench.test_programs.parent / "stand-in"
    if not stand_in.exists():
        return
    with mock.patch.dict(os.environ, LD_LIBRARY_PATH=str(stand_in)):
        show_sweep(browser, ROOT / "tests/data/golden-v1.gpurr", "--backend", "hw", "--sizes", "32", "--repeat", "1")
    assert find_all(browser, ".dot")[0].value_of_css_property("fill") != "rgb(255, 255, 255)"
    assert not find_all(browser, ".error")


def check_recording(browser):
    show_report(browser, bench, RESNET, "--new-run", 0)
    assert texts(browser, "#detail") == ["for 282 launches on 132 SMs"]
    assert len(find_all(browser, "canvas")) == 1


def check_hostile_names(browser):
    show_report(browser, bench, bench.make_trace("hostile", 1), bench.make_trace("hostile", 2))
    mouse(browser, "mouseMoved", 1, 0, 300_000)
    assert texts(browser, "#tip > :first-child") == ["<img src=x onerror=hacked=1><!--"]
    assert "</script><script>window.hacked=1</script>" in texts(browser, "td.name")
    assert "<b>all</b>" in texts(browser, "figcaption")[0]
    assert browser.execute_script("return !window.hacked && document.images.length === 0")


with chromium() as page:
    for check in (
        check_comparison,
        check_sweep,
        check_splits,
        check_measured_sweep,
        check_recording,
        check_hostile_names,
    ):
        check(page)
