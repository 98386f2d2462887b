#!/usr/bin/env python3
"""Imports MODFLOW 6 simulations, runs each in both programs, and compares their last steps.

    scripts/survey_modflow.py --septa build/bin/septa --mf6 mf6 FOLDER...

Needs FloPy and h5py. A model matches if its heads agree to 1e-3 of their range and each package's
net flow to 1e-3 of all that flows; with REWET, to 2%. The status is 1 if any differs or fails.
"""

import argparse
import collections
import json
import os
import re
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import flopy
import h5py
import numpy as np

CHECKOUT = Path(__file__).resolve().parents[1]
sys.path.insert(0, str(CHECKOUT / "python"))
from septa.modflow.simulation import lines_of  # noqa: E402

OUTPUT_CONTROL = """begin options
  {0} fileout survey.{0}
end options
begin period 1
  save {0} last
  print budget last
end period
"""
TIGHT = {"outer_(?:dv|h)close": "1e-7", "inner_(?:dv|h)close": "1e-9", "outer_maximum": "2000"}
FIELDS = {"gwf6": "head", "gwt6": "concentration", "gwe6": "temperature"}


def timed(command: list, folder: Path) -> tuple[subprocess.CompletedProcess, float]:
    start = time.perf_counter()
    process = subprocess.run(command, cwd=folder, capture_output=True, text=True, errors="replace",
                             env={**os.environ, "PYTHONPATH": str(CHECKOUT / "python")})
    return process, time.perf_counter() - start


def prepare(source: Path, folder: Path, is_tight: bool) -> None:
    """A copy that saves what is compared."""
    shutil.rmtree(folder, ignore_errors=True)
    shutil.copytree(source, folder, copy_function=shutil.copyfile)
    for kind, name, *_ in lines_of(folder / "mfsim.nam", "models"):
        (folder / f"survey.{kind}").write_text(OUTPUT_CONTROL.format(FIELDS[kind]))
        text = re.sub(r"(?im)^\s*(oc6|list)\s.*$", "", (folder / name).read_text(errors="replace"))
        text = re.sub(r"(?im)^\s*begin\s+packages.*$", rf"\g<0>\n  oc6 survey.{kind}", text)
        (folder / name).write_text(text)
    for file in folder.glob("*.ims") if is_tight else []:
        text = file.read_text(errors="replace")
        for key, value in TIGHT.items():
            text = re.sub(rf"(?im)^(\s*{key}\s+)\S+", rf"\g<1>{value}", text)
        file.write_text(text)


def net_flows(folder: Path) -> tuple[dict[str, float], float]:
    """By package, from the last budget of the flow's listing; and all that enters."""
    name = next(words[1] for words in lines_of(folder / "mfsim.nam", "models")
                if words[0] == "gwf6")
    text = (folder / name).with_suffix(".lst").read_text(errors="replace")
    text = text[text.rindex("VOLUME BUDGET FOR ENTIRE MODEL"):]
    flows: dict[str, float] = collections.defaultdict(float)
    gross = 0.0
    for sign, part in zip((1, -1), text[:text.index("TOTAL OUT")].split("TOTAL IN", 1)):
        for rate, owner in re.findall(r"(?m)^.* = .* =\s+(\S+) +(\S+) *$", part):
            value = float(re.sub(r"(?<=\d)([+-])", r"e\1", rate))
            flows[owner.lower()] += sign * value
            gross += value / 2
    return flows, gross


def differences(modflow: Path, results: Path) -> dict[str, float]:
    found = {}
    with h5py.File(results / "final.h5") as final:
        for field in FIELDS.values():
            if (file := modflow / f"survey.{field}").exists():
                theirs = flopy.utils.HeadFile(file, text=field).get_data()[::-1, ::-1]
                wet = np.abs(theirs) < 1e29
                if field == "concentration" and "saturation" in final:
                    wet &= final["saturation"][()] > 0
                miss = np.abs(final["p" if field == "head" else field][()] - theirs)[wet].max()
                found[field] = miss / max(np.ptp(theirs[wet]), 1e-4 * np.abs(theirs[wet]).max(),
                                          1e-30)
    flows, gross = net_flows(modflow)
    budget = json.loads((results / "summary.json").read_text())["budgets"]["model"]
    ours = {key[:-3]: value - budget[key[:-3] + "_out"] for key, value in budget.items()
            if key.endswith("_in")}
    for owner in flows:
        if bores := [rate for name, rate in ours.items()
                     if re.fullmatch(re.escape(owner) + r"-\d+", name)]:
            ours.setdefault(owner, sum(bores))
    # An array of recharge goes by that name, whatever its package's is.
    missing = sum(rate for owner, rate in flows.items() if owner not in ours)
    misses = [ours[owner] - rate for owner, rate in flows.items() if owner in ours]
    found["flows"] = np.abs([*misses, ours.get("recharge", 0) - missing]).max() / max(gross, 1e-9)
    return found


def survey(source: Path, septa: str, mf6: str, tightens: bool, scratch: Path) -> tuple[str, str]:
    imported, _ = timed([sys.executable, "-B", "-m", "septa", "import", source, "-o", "case"],
                        scratch)
    if imported.returncode != 0:
        is_refused = imported.returncode == 2 and "not supported" in imported.stderr
        return "refused" if is_refused else "fails", imported.stderr.strip().splitlines()[-1]
    for is_tight in (True, False) if tightens else (False,):
        prepare(source, scratch / "mf6", is_tight)
        theirs, their_seconds = timed([mf6], scratch / "mf6")
        if theirs.returncode == 0:
            break
    else:
        return "fails in mf6", ""
    ours, seconds = timed([septa, "run", "case/case.yaml", "-o", "results",
                           "--set", "output.report=false", "--set", "output.fields=[]"], scratch)
    if ours.returncode != 0:
        is_stopped = "MODFLOW without NEWTON" in ours.stderr
        return "stopped" if is_stopped else "fails", ours.stderr.strip().splitlines()[-1]
    found = differences(scratch / "mf6", scratch / "results")
    rewets = any("rewet" in file.read_text(errors="replace").lower()
                 for file in source.glob("*.npf"))
    matches = all(miss <= (0.02 if rewets else 1e-3) for miss in found.values())
    return "matches" if matches else "differs", (
        ", ".join(f"{name} {miss:.1e}" for name, miss in found.items())
        + f"; {seconds:.2f} s, and mf6 {their_seconds:.2f} s")


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__,
                                     formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("folders", nargs="+", type=Path)
    parser.add_argument("--septa", default="septa")
    parser.add_argument("--mf6", default="mf6")
    parser.add_argument("--as-given", action="store_true", help="keep mf6's tolerances, for timing")
    options = parser.parse_args()
    programs = [os.path.abspath(shutil.which(name) or name)
                for name in (options.septa, options.mf6)]
    counts: collections.Counter = collections.Counter()
    for folder in options.folders:
        if not (folder / "mfsim.nam").exists():
            continue
        with tempfile.TemporaryDirectory() as scratch:
            outcome, details = survey(folder.resolve(), programs[0], programs[1],
                                      not options.as_given, Path(scratch))
        counts[outcome] += 1
        print(f"{folder.name}: {outcome}: {details}", flush=True)
    print(", ".join(f"{count} {outcome}" for outcome, count in counts.items()))
    return 1 if counts["differs"] or counts["fails"] else 0


if __name__ == "__main__":
    sys.exit(main())
