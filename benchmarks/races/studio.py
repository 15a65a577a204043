"""The studio's waits, with no peer: a node's candidates, and the page with a tree of 500 nodes or more.

Candidates are timed as the page gets them, with each one's branches counted. The page runs in headless
Chromium, which draws without a graphics card, and is panned and then zoomed by one step in each frame.
"""

import shutil
import statistics
import tempfile
import threading
from functools import partial
from pathlib import Path

from playwright.sync_api import sync_playwright

import glassmine as gm
from benchmarks import tables
from benchmarks.harness import Figure, duration
from benchmarks.peers.clock import seconds
from glassmine.studio.desk import Desk
from glassmine.studio.server import Studio, listen
from glassmine.studio.views import Views

FRAMES = """async (zooming) => {
  const area = document.getElementById("canvas");
  const send = (Kind, name, more) => area.dispatchEvent(new Kind(name, { clientX: 500, clientY: 100, ...more }));
  const [times, views] = [[], new Set()];
  for (let i = 0; i <= 120; i++) {
    if (zooming) send(WheelEvent, "wheel", { deltaY: i < 60 ? -40 : 40 });
    else send(PointerEvent, "pointermove", { clientX: 510 + 200 * Math.sin(i / 10) });
    times.push(await new Promise(requestAnimationFrame));
    views.add(document.getElementById("plane").style.transform);
  }
  if (views.size < 50) throw new Error("The tree did not move.");
  return times.slice(1).map((time, i) => (time - times[i]) / 1000);
}"""


def frames(page, zooming):
    page.mouse.move(500, 100)
    page.mouse.down()
    times = page.evaluate(FRAMES, zooming)
    page.mouse.up()
    return times


def page_figures(desk):
    studio = Studio(desk, listen())
    thread = threading.Thread(target=studio.run)
    thread.start()
    try:
        with sync_playwright() as playwright:
            browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
            page = browser.new_page(viewport={"width": 1440, "height": 900})
            page.goto(studio.url)
            page.wait_for_selector(".matrix >> nth=1")
            count, near = page.locator(".card").count(), frames(page, False)
            page.click("#fit")
            runs = {
                "panning close up": near,
                "panning all": frames(page, False),
                "zooming": frames(page, True),
            }
    finally:
        studio.stop()
        thread.join()
    for doing, times in runs.items():
        rate, worst = 1 / statistics.mean(times), statistics.quantiles(times, n=20)[-1]
        measured = f"{rate:.0f} frames a second; 95% within {duration(worst)}"
        yield Figure(
            f"studio page, {count} nodes, {doing}", measured, "30 a second", rate >= 30 and count >= 500
        )


def run():
    with tempfile.TemporaryDirectory() as folder:
        file, data = Path(folder) / "work.json", gm.read(tables.frame(100_000))
        for method in ("cart", "chaid", "quest", "c50"):
            views = Views(Desk(gm.TreeBuilder(data, "target", method, holdout=0), file))
            time = seconds(partial(views.candidates, "root"))
            yield Figure(
                f"{method} candidates of a node, {tables.label(100_000)}",
                duration(time),
                "0.1 s",
                time <= 0.1,
            )
        builder = gm.TreeBuilder(tables.frame(20_000), "target", cp=0, prune=None, max_rules=260)
        yield from page_figures(Desk(builder.start_from(builder.automatic), file))
