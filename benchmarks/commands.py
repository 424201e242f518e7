"""What a user waits for, through the command line, at the usual size and at ten times that.

python benchmarks/commands.py ../shared/data/tables [demo] [quick] [studies] [sizes] [tables] [report]
"""

import inspect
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
    used = f"{usage.ru_utime + usage.ru_stime:.2f} s of CPU, {usage.ru_maxrss / 1e6:.2f} GB"
    print(f"{label}: {seconds:.2f} s, {used}, exit status {code}", flush=True)


def demo(folder, _):
    timed("demo, first run", "demo", "--out", "first", folder=folder)
    timed("demo, compiled", "demo", folder=folder)


def quick(folder, _):
    (folder / "wrong.toml").write_text('[variables]\na = { low = 2, high = 1 }\n[evaluator]\nkind = "torque_converter"')
    timed("--help", "--help", folder=folder)
    timed("status", "status", "wrong.toml", folder=folder)
    timed("a mistake", "run", "wrong.toml", folder=folder)


STUDY = """
[variables]
{variables}
[evaluator]
{evaluator}
[design]
runs = {runs}
[optimize]
maximize = ["a"]
minimize = ["b"]
budget = {budget}
"""


def evaluate(**x):
    return {"a": np.sin(3 * x["x0"]) + x["x1"] * x["x2"] - x["x4"] ** 2, "b": x["x0"] ** 2 + np.exp(x["x3"] - x["x5"])}


def simulated(rows, inputs):
    rng = np.random.default_rng(rows)
    runs = pd.DataFrame(rng.random((rows, inputs))).add_prefix("x")
    return runs.assign(**{name: values + 0.05 * rng.normal(size=rows) for name, values in evaluate(**runs).items()})


def studies(folder, _):
    (folder / "model.py").write_text(f"import numpy as np\n{inspect.getsource(evaluate)}")
    variables = "\n".join(f"x{index} = {{ low = 0, high = 1 }}" for index in range(6))
    for size in (60, 600):
        evaluators = {"auto": 'kind = "python"\nfunction = "model.py:evaluate"', "hand": 'kind = "manual"'}
        for name, evaluator in evaluators.items():
            runs = size // 5 if name == "auto" else size
            text = STUDY.format(variables=variables, evaluator=evaluator, runs=runs, budget=size)
            (folder / f"{name}{size}.toml").write_text(text)
        for verb in ("check", "run", "status", "report", "export"):
            timed(f"{verb}, {size} runs", verb, f"auto{size}.toml", folder=folder)
        simulated(size * 100, 6).to_csv(folder / "new.csv", index=False)
        timed(f"predict, {size * 100} designs", "predict", f"auto{size}.toml", "new.csv", folder=folder)
        timed(f"ask, {size} runs", "ask", f"hand{size}.toml", "--to", f"sheet{size}.csv", folder=folder)
        sheet = pd.read_csv(folder / f"sheet{size}.csv")
        sheet.assign(**evaluate(**sheet)).to_csv(folder / "filled.csv", index=False)
        timed(f"tell, {size} runs", "tell", f"hand{size}.toml", "filled.csv", folder=folder)


def analyze_simulated(folder, rows, inputs):
    simulated(rows, inputs).to_csv(folder / "many.csv", index=False)
    options = ["--inputs", "x*", "--outputs", "a,b", "--maximize", "a", "--minimize", "b", "--suggest", 5]
    timed(f"analyze, {rows} rows of {inputs} inputs", "analyze", "many.csv", *options, folder=folder)


def sizes(folder, _):
    for rows, inputs in ((100, 10), (1000, 10), (1000, 100), (100_000, 10)):
        analyze_simulated(folder, rows, inputs)


def tables(folder, data):
    rotor37 = data / "rotor37_cfd.csv"
    columns = ["--inputs", "rtheta*,section*,z_*", "--outputs", "out_c_isen_eff_tot2tot,out_tot_pres_ratio"]
    goal = ["--maximize", "out_c_isen_eff_tot2tot", "--suggest", 5]
    timed("Rotor 37", "analyze", rotor37, *columns, *goal, folder=folder)
    summary = json.loads((folder / f"{rotor37.stem}_results/summary.json").read_text())
    print("held-out R²:", {name: round(found["r2"], 3) for name, found in summary["surrogates"].items()})


def report(folder, _):
    from playwright.sync_api import sync_playwright

    analyze_simulated(folder, 10_000, 10)
    path = folder / "many_results/report.html"
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()
        start = time.perf_counter()
        page.goto(path.as_uri())
        page.get_by_role("link", name="The front and the runs").click()  # parts are drawn as they come into view
        page.wait_for_selector("table.runs td", state="attached")
        print(f"its report, {path.stat().st_size / 1e6:.1f} MB, opens in {time.perf_counter() - start:.2f} s")


if __name__ == "__main__":
    jobs = {job.__name__: job for job in (demo, quick, studies, sizes, tables, report)}
    with tempfile.TemporaryDirectory() as scratch:
        for name in sys.argv[2:] or jobs:
            jobs[name](Path(scratch), Path(sys.argv[1]).resolve())
