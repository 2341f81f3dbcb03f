"""Uses reports as a reader would, in headless Chromium. Usage: check_report.py GPURR"""

import sys

from browser import chromium, settle, show_report
from workbench import RESNET, Workbench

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
    for check in (check_comparison, check_sweep, check_recording, check_hostile_names):
        check(page)
