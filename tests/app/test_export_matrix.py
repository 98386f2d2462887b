"""--export-matrix, read and solved by SciPy."""

import numpy as np
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from scipy.io import mmread
from scipy.sparse.linalg import spsolve

from harness import CHECKOUT

EXPORT = ["--export-matrix"]
PLATE = """
    grid: {cells: [7, 5], size: [14, 5]}
    scalars:
      T:
        conductivity: 3
        source: 1 + x
        boundaries: {default: {value: 0}}
    solver: {tolerance: 1e-12}
"""
WELL = """
    grid: {cells: [6, 5, 7], size: [60, 50, 7]}
    flow:
      model: darcy
      permeability: 1 + z
      wells: [{name: W, at: [25, 25], radius: 0.1, rate: 10}]
      boundaries: {xmin: {pressure: 0}}
    solver: {tolerance: 1e-12}
"""


def system(results, number=1):
    matrix, rhs, solution = (mmread(results.folder / f"matrices/system-{number}{part}.mtx")
                             for part in ("", "-rhs", "-solution"))
    return matrix.tocsc(), rhs.ravel(), solution.ravel()


def line_between_walls(cells):
    """A wall is half a cell away."""
    return sparse.diags([-1, [3] + [2] * (cells - 2) + [3], -1], [-1, 0, 1], (cells, cells))


def test_conduction_gives_the_five_point_formula_and_its_field(septa):
    results = septa.run(PLATE, flags=EXPORT)
    matrix, rhs, solution = system(results)
    expected = sparse.kronsum(3 / 2 * line_between_walls(7), 3 * 2 * line_between_walls(5))
    assert_allclose(matrix.toarray(), expected.toarray(), rtol=1e-14)
    assert_allclose(rhs, np.tile(2 * (1 + np.arange(1, 14, 2)), 5), rtol=1e-14)
    assert_allclose(spsolve(matrix, rhs), results["T"].ravel(), rtol=1e-10)
    assert_allclose(solution, results["T"].ravel(), rtol=1e-14)
    assert "T: its first system is in matrices/system-1.mtx" in results.stderr
    septa.call("solve", "out/matrices/system-1.mtx", "out/matrices/system-1-rhs.mtx")


def test_a_well_joins_all_of_its_cells(septa):
    results = septa.run(WELL, flags=EXPORT)
    matrix, rhs, _ = system(results)
    bore = 2 + 2 * 6 + 30 * np.arange(7)
    assert np.all(matrix.toarray()[np.ix_(bore, bore)] != 0)
    assert_allclose(spsolve(matrix, rhs), results["p"].ravel(), rtol=1e-9)


def test_each_solver_of_a_run_in_time_writes_one_system_and_changes_nothing(septa):
    case = CHECKOUT / "inputs/cases/geothermal-doublet.yaml"
    short = ["grid.cells=[13, 9, 12]", "time.max_steps=3"]
    results = septa.run(case, *short, flags=EXPORT)
    assert len(list((results.folder / "matrices").iterdir())) == 6
    for number, is_pressure in ((1, True), (2, False)):
        matrix, rhs, solution = system(results, number)
        assert np.linalg.norm(matrix @ solution - rhs) < 1e-7 * np.linalg.norm(rhs)
        assert (abs(matrix - matrix.T).max() < 1e-12 * abs(matrix).max()) == is_pressure

    exported = results["T"]
    plain = septa.run(case, *short, flags=["--overwrite"])
    assert_array_equal(plain["T"], exported)
    assert not list(plain.folder.rglob("*.mtx"))


def test_a_system_that_fails_is_written_without_a_solution(septa):
    results = septa.run(WELL, "solver={max_iterations: 1, preconditioner: jacobi}", flags=EXPORT,
                        status=3)
    assert sorted(path.name for path in results.folder.rglob("*.mtx")) == [
        "system-1-rhs.mtx", "system-1.mtx"]


def test_a_run_without_a_matrix_says_so_and_how_to_get_one(septa):
    case = CHECKOUT / "inputs/cases/lid-cavity.yaml"
    short = ["grid.cells=[8, 8]", "time.max_steps=2"]
    assert "wrote nothing" in septa.run(case, *short, flags=EXPORT).stderr
    results = septa.run(case, *short, "solver.method=cg", flags=EXPORT, output="iterated")
    assert system(results)[0].shape == (64, 64)


def test_several_ranks_are_refused(septa):
    process = septa.call(*septa.run_arguments(PLATE), *EXPORT, ranks=2, status=2)
    assert "needs a single rank" in process.stderr
