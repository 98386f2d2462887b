"""report.html and pictures/*.png, read back by Matplotlib and an XML parser."""

import numpy as np
import pytest

from harness import CHECKOUT, contents
from numbered_cells import number_at, numbered_case
from report_page import Page, read_png, shares_of

COLOUR_STEP = 0.012  # three of a colour map's 256


def still_case(initial, grid="cells: [8, 6], size: [2, 1]"):
    return f"""
        grid: {{{grid}}}
        scalars: {{T: {{conductivity: 0, initial: "{initial}"}}}}
        time: {{end: 1, step: 1}}
    """


def pixel_centres(plane, width, height):
    rows, columns = plane.shape[:2]
    return np.meshgrid((np.arange(columns) + 0.5) * width / columns,
                       (np.arange(rows) + 0.5) * height / rows)


def test_a_picture_puts_stretched_cells_in_their_places_and_matches_its_bar(septa):
    grid = "cells: [3, 2], size: [8, 4], stretch: {x: {widths: [1, 2, 5]}, y: {widths: [3, 1]}}"
    folder = septa.run(still_case("x + 10*y", grid)).folder

    figure = Page(folder).figures["T"]
    x, y = pixel_centres(figure.plane, 8, 4)
    exact = np.select([x < 1, x < 3], [0.5, 2], 5.5) + np.where(y < 3, 15, 35)
    assert x.shape[1] == 2 * x.shape[0]
    np.testing.assert_allclose(figure.bar_ends, [15.5, 40.5], atol=0.05)
    np.testing.assert_allclose(shares_of(figure.plane), (exact - 15.5) / 25, atol=COLOUR_STEP)
    assert (folder / "pictures/T.png").read_bytes() == figure.png
    bar = shares_of(read_png(figure.png)[:, x.shape[1] + 30])
    np.testing.assert_allclose(bar, np.linspace(0, 1, len(bar)), atol=COLOUR_STEP)


def test_masked_cells_have_no_colour_of_the_map(septa):
    figure = Page(septa.run(still_case("x"), "grid.active=x > 0.5 || y > 0.5").folder).figures["T"]

    x, y = pixel_centres(figure.plane, 2, 1)
    np.testing.assert_array_equal(np.isnan(shares_of(figure.plane)), (x < 0.5) & (y < 0.5))
    assert "masked" in figure.text


@pytest.mark.parametrize("initial, is_logarithmic", [("10^(3*x)", True), ("x - 0.1249", False)])
def test_only_values_spread_over_decades_get_a_log_scale(septa, initial, is_logarithmic):
    figure = Page(septa.run(still_case(initial)).folder).figures["T"]

    x, _ = pixel_centres(figure.plane, 2, 1)
    np.testing.assert_allclose(shares_of(figure.plane), np.floor(4 * x) / 7, atol=COLOUR_STEP)
    assert ("Log scale" in figure.text) == is_logarithmic


def test_a_velocity_of_either_sign_is_coloured_around_zero(septa):
    results = septa.run(still_case(0), "flow={model: prescribed, velocity: [y - 0.25, 0]}",
                        "grid.periodic=[x]", "time={end: 0.1}")

    figure = Page(results.folder).figures["u"]
    _, y = pixel_centres(figure.plane, 2, 1)
    exact = (np.floor(6 * y) + 0.5) / 6 - 0.25
    np.testing.assert_allclose(shares_of(figure.plane, "coolwarm"), 0.5 + exact / (2 * exact.max()),
                               atol=COLOUR_STEP)


def test_a_picture_that_is_not_to_scale_says_so(septa):
    figure = Page(septa.run(still_case("x"), "grid.size=[1000, 1]").folder).figures["T"]

    rows, columns, _ = figure.plane.shape
    assert f"y is stretched {1000 * rows / columns:.3g} times" in figure.text


@pytest.mark.parametrize("normal", range(3))
def test_three_dimensions_show_as_mid_planes_on_one_scale(septa, normal):
    size = [3, 5, 7]
    folder = septa.run(numbered_case(size), "scalars.T.initial=floor(x) + 2*floor(y) + 3*floor(z)"
                       ).folder

    figure = Page(folder).figures[f"T at {'xyz'[normal]} = {size[normal] / 2}"]
    place = list(pixel_centres(figure.plane, *np.delete(size, normal)))
    place.insert(normal, size[normal] / 2)
    exact = sum(weight * np.floor(along) for weight, along in zip([1, 2, 3], place))
    np.testing.assert_allclose(shares_of(figure.plane), (exact - 1) / 26, atol=COLOUR_STEP)
    assert (folder / f"pictures/T-{'xyz'[normal]}.png").read_bytes() == figure.png


def test_one_dimension_shows_as_a_curve(septa):
    x, values = Page(septa.run(numbered_case([9])).folder).figures["T"].curve()

    np.testing.assert_allclose(x, np.arange(9) + 0.5, atol=0.01)
    np.testing.assert_allclose(values, number_at(x), atol=0.01)


@pytest.mark.parametrize("periodic, last", [("[]", 2), ("[x]", 0.7)])
def test_the_paths_of_particles_are_drawn_from_above(septa, periodic, last):
    results = septa.run(f"""
        grid: {{cells: [20, 10, 4], size: [2, 1, 1], periodic: {periodic}}}
        flow: {{model: prescribed, velocity: [1, 0.2, 0.1]}}
        particles: {{drift: {{at: [[0.25, 0.2, 0.3]], duration: 2.45}}}}
    """)

    figure, = (figure for title, figure in Page(results.folder).figures.items()
               if title.startswith("drift, over"))
    x, y = figure.curve(kind="paths")
    assert [x[0], x[-1]] == pytest.approx([0.25, last], abs=0.002)
    np.testing.assert_allclose(np.sin(np.pi * (x - 0.25 - 5 * (y - 0.2))), 0, atol=0.02)


def test_lines_and_profiles_are_drawn_against_their_positions(septa):
    results = septa.run(still_case("3*x + y"), "output.profiles={mean: {along: y}}",
                        "output.lines={slant: {from: [0.5, 0.3], to: [0.8, 0.7], points: 5}}")

    figures = Page(results.folder).figures
    distance, values = figures["slant: T"].curve()
    np.testing.assert_allclose(distance, np.linspace(0, 0.5, 5), atol=0.002)
    np.testing.assert_allclose(values, np.linspace(1.8, 3.1, 5), atol=0.002)
    y, means = figures["mean: T"].curve()
    np.testing.assert_allclose(means, 3 + y, atol=0.002)


def test_a_long_history_is_thinned_and_keeps_a_spike_of_one_step(septa):
    results = septa.run("""
        grid: {cells: [2], size: [1]}
        scalars:
          T:
            conductivity: 0
            source: {series: [[0, 0], [3001, 7], [3002, -7], [3003, 0]], interpolate: step}
        time: {end: 20000, step: 1, scheme: explicit}
        output: {probes: {middle: [0.5]}}
    """)

    time, values = Page(results.folder).figures["T at the probes"].curve()
    assert len(time) < 2100
    assert (time[values.argmax()], values.max()) == pytest.approx((3002, 7), rel=0.01)
    assert time[-1] == pytest.approx(20000, rel=0.001)


def test_a_spike_at_the_start_does_not_flatten_a_plot(septa):
    results = septa.run(still_case(1000), 'scalars.T.source="t < 0.01 ? -1e5 : cos(t)"',
                        "time={end: 6, step: 0.01}", "output.probes.a=[1, 0.5]")

    figure = Page(results.folder).figures["T at the probes"]
    time, values = figure.curve()
    np.testing.assert_allclose(values[1:], np.sin(time[1:]) - np.sin(0.01), atol=0.005)
    assert "The start reaches 1000" in figure.text


BLOCK = "grid: {cells: [20, 20, 20], size: [20, 20, 20]}\nscalars: {T: {conductivity: 1}}"
HELD = "scalars.T.boundaries.default={value: 0}"


@pytest.mark.parametrize("feature", [
    "grid.solids.ball=(x - 4.5)^2 + (y - 15.5)^2 + (z - 6.5)^2 < 7",
    "scalars.T.source=exp(-(x - 4.5)^2 - (y - 15.5)^2 - (z - 6.5)^2)",
    "scalars.T.point_sources=[{at: [4.4, 15.2, 6.9], rate: 1}]",
    "flow={model: darcy, permeability: 1, boundaries: {xmax: {pressure: 0}}, "
    "wells: [{name: W, at: [4.4, 15.2], z: [8, 5], radius: 0.01, rate: -1}]}",
])
def test_the_planes_pass_through_what_drives_the_case(septa, feature):
    results = septa.run(BLOCK, HELD, "scalars.T.fluid_capacity=0" if "flow" in feature else HELD,
                        feature)

    assert {"T at x = 4.5", "T at y = 15.5", "T at z = 6.5"} <= set(Page(results.folder).figures)


def test_a_second_body_gets_a_plane_of_its_own_on_several_ranks_too(septa):
    case = (BLOCK, HELD, "scalars.T.source=1",
            "grid.solids={a: (x - 4.5)^2 + (y - 15.5)^2 + (z - 6.5)^2 < 9, "
            "b: (x - 14.5)^2 + (y - 3.5)^2 + (z - 14.5)^2 < 5}")

    alone, shared = (Page(septa.run(*case, ranks=ranks, output=f"on-{ranks}").folder).figures
                     for ranks in (None, 2))

    for title in ("T at y = 15.5", "T at y = 3.5"):
        np.testing.assert_allclose(shared[title].plane, alone[title].plane, atol=4)


def test_a_solid_has_its_true_outline_on_a_coarse_grid(septa):
    results = septa.run(still_case("x", "cells: [16, 8], size: [2, 1]"),
                        "grid.solids.disc=(x - 0.8)^2 + (y - 0.45)^2 < 0.09")

    figure = Page(results.folder).figures["T"]
    x, y = pixel_centres(figure.plane, 2, 1)
    np.testing.assert_array_equal(np.isnan(shares_of(figure.plane)),
                                  (x - 0.8)**2 + (y - 0.45)**2 < 0.09)
    assert "Solids are grey" in figure.text and "Hatched" not in figure.text


def test_streamlines_keep_to_one_value_of_the_stream_function(septa):
    results = septa.run("""
        grid: {cells: [40, 30], size: [2, 1], stretch: {x: {tanh: 1}}}
        flow:
          model: prescribed
          velocity: [2*sin(pi*x/2)*cos(pi*y), -cos(pi*x/2)*sin(pi*y)]
    """)

    figure = Page(results.folder).figures["speed"]
    lines = figure.lines("streamlines")
    assert len(lines) > 10
    for x, y in lines:
        assert np.ptp(np.sin(np.pi * x / 2) * np.sin(np.pi * y)) < 0.02
        assert np.sum((x[:-1] - 1) * np.diff(y) - (y[:-1] - 0.5) * np.diff(x)) > 0  # anticlockwise


def test_a_film_shows_every_nth_frame_on_one_scale_and_survives_a_restart(septa):
    case = (still_case(0), "scalars.T.source=x", "time={end: 101, step: 1}", "output.every=1")
    whole = Page(septa.run(*case, output="whole").folder).figures["T over time"]
    septa.run(*case, "time.max_steps=61", ranks=2)

    resumed = Page(septa.run(*case, flags=["--resume"]).folder).figures["T over time"]

    assert [time for time, _ in whole.shots] == [*range(0, 101, 2), 101]
    for (time, pixels), (_, again) in zip(whole.shots, resumed.shots, strict=True):
        x, _ = pixel_centres(pixels, 2, 1)
        np.testing.assert_allclose(shares_of(pixels), (np.floor(4 * x) + 0.5) * time / (7.5 * 101),
                                   atol=2 * COLOUR_STEP)
        np.testing.assert_allclose(again, pixels, atol=12)


def test_the_solver_plots_follow_the_steps_up_to_the_summarys_record(septa):
    results = septa.run(still_case("noise(1)"), "scalars.T.conductivity=exp(noise(2))",
                        "time={end: 1, step: 0.125, scheme: implicit}",
                        "solver={method: cg, preconditioner: jacobi}")

    figures = Page(results.folder).figures
    time, iterations = figures["Most iterations of a solve so far"].curve()
    np.testing.assert_allclose(time[:8], np.arange(1, 9) / 8, atol=0.002)
    assert iterations[-1] == pytest.approx(results.summary["solves"]["T"]["iterations"], abs=0.1)
    np.testing.assert_allclose(figures["Step size"].curve()[1], 0.125, atol=0.001)
    assert figures["Largest residual so far"].keys == ["T"]


def test_the_budget_shows_what_a_well_draws_through_the_boundary(septa):
    page = Page(septa.run("""
        grid: {cells: [9, 7], size: [9, 7]}
        flow:
          model: darcy
          permeability: 1
          boundaries: {xmin: {pressure: 0}}
          wells: [{name: pump, at: [4.5, 3.5], radius: 0.05, rate: -2.5}]
    """).folder)

    assert page.rows("Well")[0][:2] == ["pump", "-2.5"]
    assert page.rows("flow")[0] == ["xmin", "2.5"]
    assert page.rows("flow")[-1] == ["well pump", "-2.5"]
    assert "Where the time went" in page.text


def test_the_report_needs_no_other_file_and_no_script(septa):
    case = CHECKOUT / "inputs/cases/heated-cavity.yaml"
    page = Page(septa.run(case, "parameters.n=12", "time.max_steps=5").folder)

    links = [value for element in page.root.iter() for name, value in element.items()
             if name.endswith(("href", "src"))]
    assert links and all(link.startswith(("#", "data:image/png;")) for link in links)
    assert not {element.tag for element in page.root.iter()} & {"script", "link", "iframe"}
    assert "url(" not in page.root.findtext("head/style")
    assert {"T", "speed", "vorticity", "kinetic_energy", "Step size"} <= set(page.figures)


def test_a_failed_run_reports_why_and_its_history_but_no_fields(septa):
    results = septa.run(still_case(0), "scalars.T.capacity=1e-10", "time.step=0.1",
                        "scalars.T.source=1e-10 + 1e308*(t > 0.3)", "output.probes={a: [1, 0.5]}",
                        status=3)

    page = Page(results.folder)
    assert results.summary["message"] in page.text
    np.testing.assert_allclose(page.figures["T at the probes"].curve(), [[0, 0.1, 0.2, 0.3]] * 2,
                               atol=0.001)
    assert "T" not in page.figures


def test_names_stay_text(septa):
    name = "<i>a&\"b"
    results = septa.run(f"""
        name: '{name}'
        grid: {{cells: [4, 4], size: [1, 1]}}
        scalars: {{'{name}': {{conductivity: 1, boundaries: {{xmin: {{value: 1}}}}}}}}
        time: {{end: 0.1}}
        output: {{probes: {{'{name}': [0.5, 0.5], '=1+1': [0.2, 0.2]}}}}
    """)

    page = Page(results.folder)
    assert page.root.findtext("body/h1") == name
    assert name in page.figures
    assert page.figures[f"{name} at the probes"].keys == [name, "=1+1"]
    assert f"'=1+1.{name}" in results.history


def test_overwrite_removes_earlier_pictures_and_no_others(septa):
    folder = septa.run(numbered_case([3, 5, 7])).folder
    (folder / "pictures/mine.png").write_text("mine")

    septa.run(numbered_case([3, 5]), flags=["--overwrite"])

    assert set(contents(folder / "pictures")) == {"T.png", "mine.png"}
    assert "T" in Page(folder).figures


@pytest.mark.parametrize("name", ["report.html", "pictures/T.png"])
def test_a_users_file_in_the_way_is_refused_before_the_run(septa, name):
    mine = septa.write(f"out/{name}", "mine")

    assert name in septa.run(numbered_case([3, 5]), flags=["--overwrite"], status=2).stderr
    assert mine.read_text() == "mine"
    assert not (septa.folder / "out/history.csv").exists()


def test_the_residual_curve_is_that_of_conjugate_gradients(septa):
    n = 16
    matrix = 2 * np.eye(n) - np.eye(n, k=1) - np.eye(n, k=-1)
    matrix[0, 0] = matrix[-1, -1] = 3  # the wall is half a cell away
    residual = direction = np.ones(n)
    expected = []
    for _ in range(n // 2):  # then the symmetric modes are used up
        squared = residual @ residual
        expected.append(np.sqrt(squared / n))
        residual = residual - squared / (direction @ matrix @ direction) * matrix @ direction
        direction = residual + (residual @ residual) / squared * direction

    results = septa.run(f"""
        grid: {{cells: [{n}], size: [1]}}
        scalars: {{T: {{conductivity: 1, source: 1, boundaries: {{default: {{value: 0}}}}}}}}
        solver: {{method: cg, preconditioner: none}}
    """)

    figure = Page(results.folder).figures["Residual during the solve"]
    iterations, residuals = figure.curve(logarithmic=True)
    np.testing.assert_allclose(iterations[:n // 2], np.arange(n // 2), atol=0.02)
    np.testing.assert_allclose(residuals[:n // 2], expected, rtol=0.03)


def test_without_a_report_the_other_results_are_the_same(septa):
    case = (still_case("x*y"), "time={end: 4, step: 1}", "output.probes.a=[1, 0.5]")
    whole = contents(septa.run(*case, output="whole").folder)

    septa.run(*case, "time.max_steps=2")  # whose pictures must not stay
    bare = septa.run(*case, "output.report=No", flags=["--resume"])

    files = contents(bare.folder)
    assert set(whole) - set(files) == {"report.html", "pictures/T.png"}
    assert all(files[name] == whole[name] for name in ("final.h5", "history.csv"))
    assert "open report.html" not in bare.stderr and b"report: false" in files["case.yaml"]
    again = septa.run(*case, "time.end=6", flags=["--resume"])
    assert "T at the probes" in Page(again.folder).figures
