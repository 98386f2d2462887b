"""Runs septa in a scratch folder and reads what it wrote."""

import csv
import json
import os
import shutil
import subprocess
import textwrap
from pathlib import Path
from xml.etree import ElementTree

import h5py
import numpy as np
import pytest

CHECKOUT = Path(__file__).resolve().parents[2]
DEVICE = os.environ.get("SEPTA_TEST_DEVICE", "cpu")
PATIENCE = 1200  # seconds: only so that a hung program cannot hang the tests
# Ranks talk through shared memory only, and may outnumber the cores.
MPI_SETTINGS = {"OMPI_ALLOW_RUN_AS_ROOT": "1", "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM": "1",
                "OMPI_MCA_pml": "ob1", "OMPI_MCA_btl": "self,vader",
                "OMPI_MCA_btl_vader_single_copy_mechanism": "none",
                "OMPI_MCA_oob_tcp_if_include": "lo", "OMPI_MCA_mpi_yield_when_idle": "1"}


def find_program():
    for candidate in (os.environ.get("SEPTA_PROGRAM", CHECKOUT / "build/bin/septa"), "septa"):
        if found := shutil.which(candidate):
            return os.path.abspath(found)
        assert "SEPTA_PROGRAM" not in os.environ, f"{candidate} is not a program"
    raise FileNotFoundError("build septa, or name it in SEPTA_PROGRAM")


def launcher(ranks):
    """The words that start a program on so many ranks; none for None."""
    if ranks is None:
        return []
    settings = [f"{name}={value}" for name, value in MPI_SETTINGS.items()]
    return ["env", *settings, "mpirun", "--oversubscribe", "--bind-to", "none", "-n", str(ranks)]


def reference_file(name):
    """A file of the public data sets, which are not part of Septa."""
    if "SEPTA_REFERENCE_DATA" not in os.environ:
        pytest.skip("SEPTA_REFERENCE_DATA is not set")
    return Path(os.environ["SEPTA_REFERENCE_DATA"]).resolve() / name


def contents(folder):
    """Every byte under a folder, by file name."""
    return {path.relative_to(folder).as_posix(): path.read_bytes()
            for path in folder.rglob("*") if path.is_file()}


class Results:
    def __init__(self, folder, process=None):
        self.folder = folder
        self.stderr = process.stderr if process else ""

    @property
    def summary(self):
        return json.loads((self.folder / "summary.json").read_text())

    @property
    def history(self):
        return self.table("history.csv")

    def table(self, name):
        with open(self.folder / name, newline="") as file:
            header, *rows = csv.reader(file)
        assert all(len(row) == len(header) for row in rows)
        return {key: np.array([float(row[n]) for row in rows]) for n, key in enumerate(header)}

    def __getitem__(self, name):
        """An array of final.h5."""
        with h5py.File(self.folder / "final.h5") as file:
            return file[name][()]

    def frames(self, series="fields"):
        """The time and path of each frame that a .pvd file lists."""
        collection = self.folder / f"{series}.pvd"
        return [(float(entry.get("timestep")), collection.parent / entry.get("file"))
                for entry in ElementTree.parse(collection).iter("DataSet")]


class Septa:
    def __init__(self, folder):
        self.folder = folder
        self.program = find_program()

    def write(self, name, text):
        path = self.folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(textwrap.dedent(text).lstrip("\n"))
        return path

    def write_numbers(self, name, values):
        np.savetxt(self.folder / name, np.ravel(values))

    def call(self, *arguments, status=0, ranks=None, **options):
        """With `ranks`, under mpirun."""
        process = subprocess.run([*launcher(ranks), self.program, *map(str, arguments)],
                                 cwd=self.folder, text=True, capture_output=True,
                                 timeout=PATIENCE, **options)
        assert process.returncode == status, process.stdout + process.stderr
        return process

    def run_arguments(self, case, *overrides, output="out", device=DEVICE):
        """`case` is a path, or the text of a case, which goes into input.yaml."""
        if isinstance(case, str):
            case = self.write("input.yaml", case).name
        settings = [word for override in overrides for word in ("--set", override)]
        return ["run", str(case), *settings, "-o", output, "--device", device]

    def run(self, case, *overrides, output="out", flags=(), device=DEVICE, **options):
        arguments = self.run_arguments(case, *overrides, output=output, device=device)
        process = self.call(*arguments, *flags, **options)
        return Results(self.folder / output, process)

    def start(self, case, *overrides, output="out", flags=(), ranks=None, **options):
        arguments = self.run_arguments(case, *overrides, output=output)
        return subprocess.Popen([*launcher(ranks), self.program, *arguments, *flags],
                                cwd=self.folder, **options)
