"""The tutorial's own case, commands and code run, and print what the page says."""

import os
import re
import subprocess
import sys

from vtkmodules.vtkIOXML import vtkXMLRectilinearGridReader

from harness import CHECKOUT, PATIENCE, Results

INTERPRETERS = {"sh": ["sh", "-ec"], "python": [sys.executable, "-c"]}


def test_the_tutorial_runs_from_an_empty_folder(septa):
    page = (CHECKOUT / "docs/tutorial.md").read_text()
    path = os.path.dirname(septa.program) + os.pathsep + os.environ["PATH"]
    printed = None

    for language, text in re.findall(r"```(\w+)\n(.*?)```", page, re.S):
        if language == "yaml":
            septa.write("wall.yaml", text)
        elif language == "text":
            assert printed == text
        else:
            process = subprocess.run([*INTERPRETERS[language], text], cwd=septa.folder, text=True,
                                     env={**os.environ, "PATH": path}, capture_output=True,
                                     timeout=PATIENCE)
            assert process.returncode == 0, text + process.stderr
            printed = process.stdout

    assert (septa.folder / "results/wall/report.html").exists()
    assert (septa.folder / "sweep.png").exists()
    frames = Results(septa.folder / "results/day").frames()
    assert f"the {len(frames)} frames" in page
    reader = vtkXMLRectilinearGridReader()  # the one that ParaView uses
    reader.SetFileName(str(frames[-1][1]))
    reader.Update()
    cells = reader.GetOutput().GetCellData()
    assert cells.GetArray("T_conductivity").GetRange() == (0.04, 50)
    coldest, warmest = cells.GetArray("T").GetRange()
    assert -10 < coldest < warmest < 20
