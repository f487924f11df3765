"""The lab in Chromium: time to the first picture, updates a second, and time to an ordered map.

python tests/benchmarks/lab.py [FOLDER_OF_IMAGES]
"""

import runpy
import sys
import time
from pathlib import Path
from types import SimpleNamespace

# By its path, because this script's own name hides the folder tests/lab from `import`.
browsing = SimpleNamespace(**runpy.run_path(str(Path(__file__).parents[1] / "lab" / "browsing.py")))

# Notes when each new step reaches the screen, and resolves once every map is done.
WATCH = """maps => new Promise(resolve => {
  const frames = [];
  (function look() {
    const steps = maps.map(map => +map.querySelector(".step").textContent.split(" ")[1]);
    const step = Math.max(...steps); // Two maps of one frame count as one update.
    const [near, far] = [...maps[0].querySelectorAll(".order span + b")].map(
      b => +b.textContent.replace("−", "-"));
    if (step !== frames.at(-1)?.step) frames.push({step, time: Date.now() / 1000, near, far});
    if (maps.every(map => map.querySelector(".done"))) resolve(frames);
    else setTimeout(look, 10);
  })();
})"""


def report(name, tab, start, target=15):
    frames = tab.page.locator(".map:visible").evaluate_all(WATCH)
    first, last = frames[0], frames[-1]
    gap = last["near"] - last["far"]
    rate = (len(frames) - 1) / (last["time"] - first["time"])
    shown = next(frame for frame in frames if frame["near"] - frame["far"] >= 0.8 * gap)
    # A map counts as ordered only when learning is over, though its order shows much earlier.
    print(
        f"{name}: {rate:.1f} updates a second (target 5); ordered map after "
        f"{last['time'] - start:.1f} s (target {target}), with a likeness of "
        f"{last['near']} between neighbours and {last['far']} between other pairs. "
        f"Four fifths of that gap showed after {shown['time'] - start:.1f} s"
    )


def main(images=None):
    if browsing.CHROMIUM is None:
        print("The lab's benchmark needs Chromium on PATH.")
        return
    arguments = ("--port", 0, *(("--images", images) if images else ()))
    with browsing.chromium() as browser:
        launched = time.time()
        with browsing.served(*arguments) as server:
            print(f"From the command to a listening server: {time.time() - launched:.1f} s")
            context = browser.new_context(viewport={"width": 1280, "height": 720})
            start = time.time()
            tab = browsing.Tab(context, server.address)
            tab.maps.first.locator("img").wait_for()
            print(f"First picture: {time.time() - start:.1f} s after loading began (target 3)")
            report("One wiring", tab, start)
            start = time.time()
            tab.choose("Experiment", "Shuffle the wiring")
            tab.step(1).wait_for()
            report("Two wirings", tab, start)
            start = time.time()
            tab.choose("Experiment", "Columns and pinwheels")
            tab.maps.get_by_text("Sheet 48×48").wait_for()
            report("A sheet of 48×48", tab, start, target=20)


if __name__ == "__main__":
    main(*sys.argv[1:])
