"""timing.py PAGE: how long an HTML report takes to open and to answer, the best of three tries."""

import pathlib
import sys

import browser

# Each runs its statement, and waits for the frame that shows the result.
TIMED = """
    const done = arguments[0], start = %s;
    %s;
    requestAnimationFrame(() => setTimeout(() => done(performance.now() - start)));"""
STEPS = {
    "open it": TIMED % ("0", ""),
    "sort by cycles": TIMED % ("performance.now()", "document.querySelectorAll('.head button')[1].click()"),
    "filter": TIMED % ("performance.now()", """const box = document.getElementById("filter");
        box.value = "1"; box.dispatchEvent(new Event("input"))"""),
}

page = pathlib.Path(sys.argv[1]).resolve()
times: dict[str, list[float]] = {label: [] for label in STEPS}
with browser.start() as driver:
    for _ in range(3):
        driver.get("about:blank")
        driver.get(page.as_uri())
        rows = driver.find_element("id", "count").text
        for label, script in STEPS.items():
            times[label].append(driver.execute_async_script(script))
print(f"the page has {rows} in {page.stat().st_size / 2**20:.1f} MiB")
for label, tries in times.items():
    print(f"{label:44} {min(tries) / 1000:8.3f} s")
