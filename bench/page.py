#!/usr/bin/env python3
"""Time the page of a generated night (8 hours at 256 Hz) in headless Chromium: opening, zooming and filtering.

Usage: build/venv/bin/python bench/page.py [path of act]
"""

import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
from playwright.sync_api import CDPSession, Page, sync_playwright

RATE = 256
SAMPLES = 8 * 3600 * RATE

# Turns the wheel once a frame, from the whole night in to a second and out again. Returns each frame's length in ms.
ZOOM = """async () => {
    const plot = document.getElementById("plot");
    const lengths = [];
    let before = await new Promise(requestAnimationFrame);
    for (let frame = 0; frame < 240; frame++) {
        plot.dispatchEvent(new WheelEvent("wheel", { deltaY: frame < 120 ? -28.5 : 28.5, clientX: 450, clientY: 500 }));
        const now = await new Promise(requestAnimationFrame);
        lengths.push(now - before);
        before = now;
    }
    return lengths;
}"""


def make_page(program: str, folder: Path) -> Path:
    spectrum = np.fft.rfft(np.random.default_rng(1).standard_normal(SAMPLES))
    pink = np.fft.irfft(spectrum / np.sqrt(1 + np.fft.rfftfreq(SAMPLES, 1 / RATE)))
    np.save(folder / "night.npy", (60 * pink).astype(np.float32))
    flags = ["--rate", str(RATE), "--effort", "fast", "--overlap", "0", "--order", "7", "--quiet"]
    subprocess.run([program, "transform", folder / "night.npy", "-o", folder / "night.h5", *flags], check=True)
    subprocess.run([program, "plot", folder / "night.h5", "-o", folder / "night.html"], check=True)
    return folder / "night.html"


def seconds_until_drawn(page: Page, since: float) -> float:
    page.evaluate("""async () => {
        while (document.getElementById("plot").ariaBusy === "true") await new Promise(requestAnimationFrame);
    }""")
    return time.perf_counter() - since


def busy_seconds(meter: CDPSession) -> float:
    """Processor time, which other programs do not inflate."""
    metrics = {metric["name"]: metric["value"] for metric in meter.send("Performance.getMetrics")["metrics"]}
    return float(metrics["TaskDuration"])


def main() -> None:
    program = sys.argv[1] if len(sys.argv) > 1 else str(Path(__file__).parent.parent / "build/bin/act")
    with tempfile.TemporaryDirectory() as folder, sync_playwright() as playwright:
        path = make_page(program, Path(folder))
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        page = browser.new_page(viewport={"width": 1366, "height": 768})
        page.goto(Path(folder).as_uri())  # so that the browser's own start is not counted
        meter = page.context.new_cdp_session(page)
        meter.send("Performance.enable", {"timeDomain": "threadTicks"})
        began = time.perf_counter()
        page.goto(path.as_uri())
        wall, opening = seconds_until_drawn(page, began), busy_seconds(meter)
        print(f"opened and drawn in {wall:.2f} s; the page's thread worked for {opening:.2f} s")
        print(f"{page.inner_text('#count')}, {path.stat().st_size / 1e6:.0f} MB, Chromium {browser.version}")
        frames = page.evaluate(ZOOM)
        zooming = busy_seconds(meter) - opening
        median, most, longest = np.percentile(frames, [50, 95, 100])
        print(f"frames while zooming: median {median:.0f} ms, 95% within {most:.0f} ms, longest {longest:.0f} ms")
        print(f"  the page's thread worked for {1000 * zooming / len(frames):.1f} ms a frame")
        began = time.perf_counter()
        page.fill("#frequency-max", "16")
        print(f"filtered to {page.inner_text('#count')}: all rebuilt in {seconds_until_drawn(page, began):.2f} s")
        print(f"  the page's thread worked for {busy_seconds(meter) - opening - zooming:.2f} s")


if __name__ == "__main__":
    main()
