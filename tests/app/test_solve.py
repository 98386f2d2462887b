"""`septa solve`, with SciPy as the independent reader and judge."""

import csv

import numpy as np
import pytest
import scipy.io
import scipy.sparse as sparse

from harness import DEVICE, reference_file


def solve(septa, *arguments, status=0):
    process = septa.call("solve", *arguments, "-o", "x.mtx", "--device", DEVICE, status=status)
    assert (septa.folder / "x.mtx").exists() == (status == 0)
    return process.stdout + process.stderr


def residual(septa, matrix, b=None):
    """Relative to b, or to what rounding leaves if that is more."""
    b = matrix @ np.ones(matrix.shape[0]) if b is None else b
    x = scipy.io.mmread(septa.folder / "x.mtx").ravel()
    rounding = 1e8 * 1e-15 * np.linalg.norm(abs(matrix) @ abs(x))
    return np.linalg.norm(b - matrix @ x) / max(np.linalg.norm(b), rounding)


def laplacian(*cells):
    matrix = sparse.csr_matrix((1, 1))
    for count in cells:
        matrix = sparse.kronsum(matrix, sparse.diags([-1, 2.1, -1], [-1, 0, 1], (count, count)))
    return matrix.tocsr()


def shuffled(matrix):
    order = np.random.default_rng(1).permutation(matrix.shape[0])
    return matrix[order][:, order]


@pytest.mark.parametrize("matrix, words", [
    (laplacian(13, 7, 5), ["7-point stencil on a grid of 13 x 7 x 5", "multigrid"]),
    (laplacian(50), ["3-point", "direct"]),
    (laplacian(9, 11) + 0.3 * sparse.eye(99, k=9), ["5-point", "not symmetric", "bicgstab"]),
    (shuffled(laplacian(13, 7, 5)), ["CSR", "fsai"]),
    (shuffled(laplacian(9, 11) - 0.6 * sparse.eye(99)).tocsr(), ["did not converge", "ilu0"]),
])
def test_the_method_follows_the_structure(septa, matrix, words):
    b = np.random.default_rng(2).normal(size=matrix.shape[0])
    scipy.io.mmwrite(septa.folder / "a.mtx", matrix)
    scipy.io.mmwrite(septa.folder / "b.mtx", b[:, None])

    printed = solve(septa, "a.mtx", "b.mtx")

    assert all(word in printed for word in words), printed
    assert residual(septa, matrix, b) <= 1e-8


@pytest.mark.parametrize("preconditioner", ["fsai", "fsai+ic0", "ic0", "ssor"])
def test_factorisations_take_grids_and_long_rows(septa, preconditioner):
    grid = laplacian(13, 7, 5)
    for matrix in (grid, shuffled(grid @ grid @ grid @ grid + sparse.eye(455))):
        scipy.io.mmwrite(septa.folder / "a.mtx", matrix)

        printed = solve(septa, "a.mtx", "--preconditioner", preconditioner)

        assert f"preconditioner  {preconditioner}\n" in printed
        assert residual(septa, matrix) <= 1e-8


@pytest.mark.parametrize("rows, flags, status, word", [
    ([[1, 2, 3], [4, 5, 6]], [], 2, "rectangular"),
    ([[0, 1], [1, 0]], [], 2, "zero diagonal"),
    ([[1j, 0], [0, 1]], [], 2, "complex"),
    ([[1, 2], [2, 4]], ["b.mtx"], 3, "singular"),
    ([[1, 2], [3, 4]], ["--method", "cg"], 2, "not symmetric"),
    (np.eye(3), ["b.mtx"], 2, "3 rows"),
])
def test_what_cannot_be_solved_is_refused_with_its_cause(septa, rows, flags, status, word):
    scipy.io.mmwrite(septa.folder / "a.mtx", sparse.coo_matrix(rows))
    scipy.io.mmwrite(septa.folder / "b.mtx", np.array([[1.0], [0.0]]))

    assert word in solve(septa, "a.mtx", *flags, status=status)


def test_the_public_matrices(septa):
    folder = reference_file("matrices")
    refused = {"west0479": "zero diagonal", "hangGlider_2": "zero diagonal", "young1c": "complex",
               "Ragusa16": "singular", "lp_e226": "rectangular"}
    with open(folder / "index.csv") as index:
        names = [row[0][:-4] for row in csv.reader(index) if row[0].endswith(".mtx")]
    assert len(names) > 20

    for name in names:
        path, given = folder / f"{name}.mtx", folder / f"{name}_b.mtx"
        (septa.folder / "x.mtx").unlink(missing_ok=True)
        if name in refused:
            assert refused[name] in solve(septa, path, status=2)
        elif not name.endswith("_b") and name != "bcspwr10":  # indefinite: it may end either way
            b = scipy.io.mmread(given).ravel() if given.exists() else None
            solve(septa, path, *([given] if given.exists() else []))
            assert residual(septa, scipy.io.mmread(path).tocsr(), b) <= 1e-8, name
