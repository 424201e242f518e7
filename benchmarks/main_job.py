"""What a user waits for, through the command line: the demo, a large table, and opening a large report.

python benchmarks/main_job.py ../shared/data/tables/rotor37_cfd.csv [demo] [quick] [table] [report]
"""

import json
import os
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd


def timed(label, *arguments, folder):
    environment = os.environ | {"NUMBA_CACHE_DIR": str(folder / "compiled")}
    command = [sys.executable, "-m", "turbostudy", *map(str, arguments)]
    start = time.perf_counter()
    process = subprocess.Popen(command, cwd=folder, env=environment, stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    seconds, code = time.perf_counter() - start, os.waitstatus_to_exitcode(status)
    print(f"{label}: {seconds:.2f} s, {usage.ru_maxrss / 1e6:.2f} GB, exit status {code}", flush=True)


def demo(folder, _):
    timed("demo, first run", "demo", "--out", "first", folder=folder)
    timed("demo, compiled", "demo", folder=folder)


def quick(folder, _):
    (folder / "wrong.toml").write_text('[variables]\na = { low = 2, high = 1 }\n[evaluator]\nkind = "torque_converter"')
    timed("--help", "--help", folder=folder)
    timed("status", "status", "wrong.toml", folder=folder)
    timed("a mistake", "run", "wrong.toml", folder=folder)


def table(folder, rotor37):
    columns = ["--inputs", "rtheta*,section*,z_*", "--outputs", "out_c_isen_eff_tot2tot,out_tot_pres_ratio"]
    goal = ["--maximize", "out_c_isen_eff_tot2tot", "--suggest", 5]
    timed("Rotor 37", "analyze", rotor37, *columns, *goal, folder=folder)
    summary = json.loads((folder / f"{rotor37.stem}_results/summary.json").read_text())
    print("held-out R²:", {name: round(found["r2"], 3) for name, found in summary["surrogates"].items()})


def report(folder, _):
    from playwright.sync_api import sync_playwright

    rng = np.random.default_rng(0)
    runs = pd.DataFrame(rng.random((10_000, 10))).add_prefix("x")
    runs["a"] = np.sin(3 * runs["x0"]) + runs["x1"] * runs["x2"] + 0.05 * rng.normal(size=len(runs))
    runs["b"] = runs["x0"] ** 2 + runs["x3"]
    runs.to_csv(folder / "many.csv", index=False)
    goal = ["--maximize", "a", "--minimize", "b"]
    timed("10,000 runs", "analyze", "many.csv", "--inputs", "x*", "--outputs", "a,b", *goal, folder=folder)
    path = folder / "many_results/report.html"
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()
        start = time.perf_counter()
        page.goto(path.as_uri())
        page.wait_for_selector("table.runs td", state="attached")
        print(f"its report, {path.stat().st_size / 1e6:.1f} MB, opens in {time.perf_counter() - start:.2f} s")


if __name__ == "__main__":
    jobs = {job.__name__: job for job in (demo, quick, table, report)}
    with tempfile.TemporaryDirectory() as scratch:
        for name in sys.argv[2:] or jobs:
            jobs[name](Path(scratch), Path(sys.argv[1]).resolve())
