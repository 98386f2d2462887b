"""Vorticity, Q, slices and profiles, for flows in which each is known."""

import numpy as np
from numpy.testing import assert_allclose

from test_vtk_frames import read_frame

# The Arnold-Beltrami-Childress flow is its own curl, and is steady without viscosity.
BELTRAMI = """
    grid: {cells: [32, 28, 24], size: [2*pi, 2*pi, 2*pi], periodic: [x, y, z]}
    flow:
      model: navier-stokes
      viscosity: 0
      initial: [sin(z) + 3*cos(y), 2*sin(x) + cos(z), 3*sin(y) + 2*cos(x)]
    time: {end: 0.02}
"""
# A central difference over two of the widest cells misses this share of a slope.
SLOPE_ERROR = (2 * np.pi / 24) ** 2 / 6


def beltrami_velocity(x, y, z):
    return np.column_stack([np.sin(z) + 3 * np.cos(y), 2 * np.sin(x) + np.cos(z),
                            3 * np.sin(y) + 2 * np.cos(x)])


def test_vorticity_and_q_of_a_beltrami_flow(septa):
    _, path = septa.run(BELTRAMI, "output.fields=[vorticity, Q]").frames()[-1]

    centres, arrays = read_frame(path)
    x, y, z = centres.T
    assert set(arrays) == {"vorticity", "Q"}
    assert_allclose(arrays["vorticity"], beltrami_velocity(x, y, z), atol=5 * SLOPE_ERROR)
    # Q = -(∂u_i/∂x_j)(∂u_j/∂x_i)/2
    q = 6 * np.sin(y) * np.cos(x) + 2 * np.sin(x) * np.cos(z) + 3 * np.sin(z) * np.cos(y)
    assert_allclose(arrays["Q"], q, atol=2 * 11 * SLOPE_ERROR)


def test_plane_shear_has_one_vorticity_up_to_the_walls_and_no_q(septa):
    _, path = septa.run("""
        grid: {cells: [9, 4], size: [2, 1], periodic: [y], stretch: {x: {ratio: 1.2}}}
        flow: {model: navier-stokes, viscosity: 1, initial: [0, 3*x],
               boundaries: {xmax: {velocity: [0, 6]}}}
        time: {end: 0.01}
        output: {fields: [vorticity, Q]}
    """).frames()[-1]

    _, arrays = read_frame(path)
    assert_allclose(arrays["vorticity"], np.full(36, 3), rtol=1e-10)
    assert_allclose(arrays["Q"], 0, atol=1e-10)


def test_a_slice_holds_the_velocity_of_its_layer(septa):
    results = septa.run(BELTRAMI, "output={fields: [], slices: {cut: {y: 1}}}")

    centres, arrays = read_frame(results.frames("slices/cut")[-1][1])
    assert_allclose(centres[:, 1], np.full(32 * 24, 4.5 * 2 * np.pi / 28))
    assert_allclose(arrays["velocity"], beltrami_velocity(*centres.T), atol=SLOPE_ERROR)
    assert_allclose(arrays["velocity"][:, 2], results["w"][:, 4, :].ravel(), rtol=1e-15)


def test_a_profile_holds_the_means_and_reynolds_stresses_of_each_plane(septa):
    results = septa.run(BELTRAMI, "output.profiles={mean: {along: z}}")

    profile = results.table("profiles/mean.csv")
    z = profile["z"]
    expected = {"u": np.sin(z), "v": np.cos(z), "w": 0, "uu": 9 / 2, "vv": 4 / 2, "ww": 13 / 2,
                "uv": 0, "uw": 0, "vw": 0}
    for column, values in expected.items():
        assert_allclose(profile[column], values, atol=SLOPE_ERROR, err_msg=column)


def test_a_profile_averages_over_time_from_its_start(septa):
    results = septa.run("""
        grid: {cells: [4, 5], size: [1, 1], periodic: [x, y]}
        flow: {model: navier-stokes, viscosity: 0, force: [1, 2]}
        time: {end: 1, step: 0.005}
        output: {profiles: {late: {along: y, start: 0.4}}}
    """)

    # u = t and v = 2t, and from 0.4 to 1 the mean of t is 0.7 and its variance 0.6²/12.
    profile = results.table("profiles/late.csv")
    for column, value in {"u": 0.7, "v": 1.4, "uu": 0.03, "uv": 0.06, "vv": 0.12}.items():
        assert_allclose(profile[column], value, rtol=0.01, err_msg=column)
