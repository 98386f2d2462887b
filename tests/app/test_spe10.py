"""Model 2 of the Tenth SPE Comparative Solution Project: 1.1 million cells of a real reservoir."""

import pytest

from harness import reference_file

# The effective permeability along y, in mD, with two-point fluxes and harmonic face values.
PERMEABILITY = 58.79842


@pytest.fixture
def spe10(septa):
    """The shipped case, and the override that points it to the data."""
    data = reference_file("fields/spe10_model2/spe_perm.dat.gz")
    case = septa.write("spe10.yaml", septa.call("new", "spe10").stdout)
    return case, f"flow.permeability.file={data}"


def test_the_template_is_a_valid_case(septa, spe10):
    case, data = spe10

    assert "1,122,000 cells" in septa.call("check", case, "--set", data).stdout


@pytest.mark.parametrize("preconditioner", ["fsai", "ic0"])
def test_the_effective_permeability(septa, spe10, preconditioner):
    results = septa.run(*spe10, f"solver.preconditioner={preconditioner}", "output.fields=[]")

    check_permeability(results, preconditioner)


def test_multigrid_is_chosen_and_takes_at_most_30_iterations(septa, spe10):
    results = septa.run(*spe10, "output.fields=[]")

    check_permeability(results, "multigrid")
    assert results.summary["solves"]["p"]["iterations"] <= 30
    assert results.summary["solves"]["p"]["residual"] <= 1e-8


def test_four_ranks_take_at_most_a_fifth_more_iterations(septa, spe10):
    alone = septa.run(*spe10, "output.fields=[]", output="1")
    shared = septa.run(*spe10, "output.fields=[]", output="4", ranks=4)

    assert shared.summary["ranks"] == 4
    check_permeability(shared, "multigrid")
    iterations = [results.summary["solves"]["p"]["iterations"] for results in (alone, shared)]
    assert iterations[1] <= 1.2 * iterations[0]


def check_permeability(results, preconditioner):
    width, length, height = (results[f"{axis}_faces"][-1] - results[f"{axis}_faces"][0]
                             for axis in "xyz")
    flow = results.summary["boundary_flux"]["flow"]
    assert results.summary["solves"]["p"]["preconditioner"] == preconditioner
    for rate in (flow["ymin"], -flow["ymax"]):  # under a unit drop in pressure
        assert rate * length / (width * height) == pytest.approx(PERMEABILITY, rel=1e-5)
