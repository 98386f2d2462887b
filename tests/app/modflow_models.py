"""Writes small MODFLOW 6 simulations with what the reference models lack. Needs FloPy.

    modflow_models.py FOLDER [MODEL...]
"""

import sys
from pathlib import Path

import numpy as np
from flopy import mf6

SHAPE = (3, 5, 8)
RANDOM = np.random.default_rng(1)


def flow_model(folder, periods=((10, 4, 1.3), (20, 3, 1)), shape=SHAPE, idomain=1, newton=None):
    simulation = mf6.MFSimulation(sim_ws=folder, verbosity_level=0)
    mf6.ModflowTdis(simulation, nper=len(periods), perioddata=periods)
    model = mf6.ModflowGwf(simulation, modelname="flow", newtonoptions=newton)
    grid = dict(nlay=shape[0], nrow=shape[1], ncol=shape[2], delr=10 + np.arange(shape[2]),
                delc=20 - np.arange(shape[1]), top=30, xorigin=5e5, yorigin=4e6, idomain=idomain,
                botm=np.array([15, 8, 0])[-shape[0]:, None, None] + RANDOM.uniform(-1, 1, shape))
    add_solver(model)
    mf6.ModflowGwfdis(model, **grid)
    mf6.ModflowGwfic(model, strt=24)
    return simulation, model, grid


def add_solver(model):
    solver = mf6.ModflowIms(model.simulation, filename=f"{model.name}.ims", outer_dvclose=1e-9,
                            inner_dvclose=1e-10, outer_maximum=300, inner_maximum=300,
                            linear_acceleration="bicgstab")
    model.simulation.register_ims_package(solver, [model.name])


def holes(folder):
    """Cells that are inactive or only pass water on, and packages that come and go."""
    idomain = np.ones(SHAPE, int)
    idomain[1, 1:3, 2:5] = -1
    idomain[0, 4, 3:6] = idomain[:, 0, 7] = 0
    simulation, model, _ = flow_model(folder, idomain=idomain, newton="newton")
    mf6.ModflowGwfnpf(model, icelltype=[1, 0, 0], k=RANDOM.uniform(1, 5, SHAPE), k22=0.5,
                      k22overk=True, k33=0.05)
    mf6.ModflowGwfsto(model, iconvert=[1, 0, 0], ss=1e-4, sy=0.1, transient={0: True})
    mf6.ModflowGwfchd(model, stress_period_data={0: [((0, 0, 0), 22)], 1: [((2, 4, 0), 23)]})
    mf6.ModflowGwfrcha(model, recharge={0: RANDOM.uniform(0, 0.01, SHAPE[1:]), 1: 0.002})
    mf6.ModflowGwfwel(model, auto_flow_reduce=0.9,
                      stress_period_data={0: [((0, 2, 6), -40)], 1: [((0, 3, 6), -30)]})
    mf6.ModflowGwfdrn(model, stress_period_data={0: [((0, 1, 1), 20, 9)], 1: []})
    mf6.ModflowGwfhfb(model, stress_period_data=[((2, 1, 5), (2, 1, 6), -0.1),
                                                 ((2, 3, 2), (2, 2, 2), 0.01)])
    return simulation


def bores(folder):
    simulation, model, _ = flow_model(folder, newton="newton")
    mf6.ModflowGwfnpf(model, icelltype=[1, 0, 0], k=[3, 0.1, 6], k33=0.1)
    mf6.ModflowGwfchd(model, stress_period_data=[((0, row, 0), 24) for row in range(5)])
    mf6.ModflowGwfmaw(
        model, nmawwells=2,
        packagedata=[(0, 0.1, 0, 24, "cumulative", 2), (1, 0.2, 0, 24, "mean", 1)],
        connectiondata=[(0, 0, (0, 1, 5), 30, 0, 1, 0.3), (0, 1, (2, 1, 5), 30, 0, 2, 0.3),
                        (1, 0, (2, 3, 3), 5, 2, 1, 0.4)],
        perioddata={0: [(0, "rate", -20), (1, "status", "constant"), (1, "well_head", 25)],
                    1: [(0, "rate", -70)]})
    return simulation


def low_bores(folder, newton=None):
    """The water in the bores stands below the top layer, which still seeps into them."""
    simulation, model, _ = flow_model(folder, newton=newton)
    mf6.ModflowGwfnpf(model, icelltype=1, k=3, k33=0.1)
    mf6.ModflowGwfchd(model, stress_period_data=[((0, row, 0), 28) for row in range(5)])
    mf6.ModflowGwfmaw(
        model, nmawwells=2,
        packagedata=[(0, 0.1, 0, 24, "specified", 3), (1, 0.1, 0, 24, "specified", 2)],
        connectiondata=[(well, n, (n, row, 5), 30, 0, 2, 0.3)
                        for well, row in enumerate((1, 3)) for n in range(3 - well)],
        perioddata={0: [(0, "status", "constant"), (0, "well_head", 4), (1, "rate", -25)]})
    return simulation


def low_bores_newton(folder):
    return low_bores(folder, "newton")


def late_limit(folder):
    """The well starts in the second period, and only then has a limit, which it reaches."""
    simulation, model, _ = flow_model(folder, ((10, 2, 1), (10, 4, 1)))
    mf6.ModflowGwfnpf(model, k=3)
    mf6.ModflowGwfsto(model, ss=1e-4, transient={0: True})
    mf6.ModflowGwfchd(model, stress_period_data=[((0, row, 0), 28) for row in range(5)])
    mf6.ModflowGwfmaw(model, nmawwells=1, no_well_storage=True,
                      packagedata=[(0, 0.1, 0, 24, "specified", 1)],
                      connectiondata=[(0, 0, (2, 2, 5), 30, 0, 20, 0.3)],
                      perioddata={1: [(0, "rate", -500), (0, "head_limit", 20)]})
    return simulation


def carrying_flow(folder, shape, icelltype=0):
    simulation, model, grid = flow_model(folder, ((40, 10, 1), (40, 10, 1)), shape)
    mf6.ModflowGwfnpf(model, icelltype=icelltype, k=5)
    mf6.ModflowGwfghb(model, stress_period_data=[((shape[0] - 1, 0, shape[2] - 1), 24, 50)])
    mf6.ModflowGwfwel(model, pname="wel", auxiliary=["brought"],
                      stress_period_data={0: [((0, shape[1] - 1, 0), 60, 10)],
                                          1: [((0, shape[1] - 1, 0), 60, 2)]})
    return simulation, grid


def solute(folder, shape=SHAPE, icelltype=0, dispersion=None, scheme="upstream"):
    simulation, grid = carrying_flow(folder, shape, icelltype)
    model = mf6.ModflowGwt(simulation, modelname="solute")
    add_solver(model)
    mf6.ModflowGwtdis(model, **grid)
    mf6.ModflowGwtic(model, strt=1)
    mf6.ModflowGwtadv(model, scheme=scheme)
    mf6.ModflowGwtdsp(model, xt3d_off=True, **(dispersion or {"diffc": 0.1}))
    mf6.ModflowGwtmst(model, porosity=0.2, sorption="linear", bulk_density=1.5, distcoef=0.1,
                      first_order_decay=True, decay=0.002, decay_sorbed=0.001)
    mf6.ModflowGwtssm(model, sources=[("wel", "aux", "brought")])
    mf6.ModflowGwtcnc(model, stress_period_data={1: [((0, 0, 5), 4)]})
    mf6.ModflowGwfgwt(simulation, exgmnamea="flow", exgmnameb="solute")
    return simulation


def wet_solute(folder):
    return solute(folder, icelltype=[1, 0, 0], scheme="tvd")


def column(folder):
    return solute(folder, (1, 1, 12), dispersion={"alh": 20, "ath1": 2}, scheme="central")


def coast(folder):
    """A sea behind a GHB. MODFLOW's lagged density catches up in the steady state."""
    shape = (3, 1, 8)
    simulation, model, grid = flow_model(folder, ((3000, 150, 1),), shape)
    mf6.ModflowGwfnpf(model, k=5)
    mf6.ModflowGwfbuy(model, packagedata=[(0, 0.7, 0, "salt", "salinity")])
    mf6.ModflowGwfwel(model, stress_period_data=[((0, 0, 0), 10)])
    mf6.ModflowGwfghb(model, pname="sea", auxiliary=["salinity"],
                      stress_period_data=[((layer, 0, 7), 30, 50, 35) for layer in range(3)])
    salt = mf6.ModflowGwt(simulation, modelname="salt")
    add_solver(salt)
    mf6.ModflowGwtdis(salt, **grid)
    mf6.ModflowGwtic(salt, strt=0)
    mf6.ModflowGwtadv(salt)
    mf6.ModflowGwtdsp(salt, xt3d_off=True, diffc=2)
    mf6.ModflowGwtmst(salt, porosity=0.05)
    mf6.ModflowGwtssm(salt, sources=[("sea", "aux", "salinity")])
    mf6.ModflowGwfgwt(simulation, exgmnamea="flow", exgmnameb="salt")
    return simulation


def heat(folder, dispersivity=None):
    simulation, grid = carrying_flow(folder, SHAPE, [1, 0, 0])
    model = mf6.ModflowGwe(simulation, modelname="heat")
    add_solver(model)
    mf6.ModflowGwedis(model, **grid)
    mf6.ModflowGweic(model, strt=15)
    mf6.ModflowGweadv(model)
    mf6.ModflowGwecnd(model, xt3d_off=True, ktw=5e4, kts=2e5, alh=dispersivity, ath1=dispersivity)
    mf6.ModflowGweest(model, porosity=0.2, heat_capacity_solid=800, density_solid=2650)
    mf6.ModflowGwessm(model, sources=[("wel", "aux", "brought")])
    mf6.ModflowGweesl(model, stress_period_data=[((1, 2, 4), 1e8)])
    mf6.ModflowGwfgwe(simulation, exgmnamea="flow", exgmnameb="heat")
    return simulation


def dispersed_heat(folder):
    return heat(folder, 5)


def drying(folder, start=24, rate=0):
    """Without NEWTON. The lake drains the top layer, and then rises into it again."""
    simulation, model, _ = flow_model(folder, ((300, 10, 1), (300, 10, 1)))
    mf6.ModflowGwfnpf(model, icelltype=[1, 0, 0], k=5)
    mf6.ModflowGwfsto(model, iconvert=[1, 0, 0], ss=1e-4, sy=0.1, transient={0: True})
    mf6.ModflowGwfchd(model, stress_period_data={0: [((2, 0, 0), 11)], 1: [((2, 0, 0), start)]})
    mf6.ModflowGwfrcha(model, recharge=1e-4)
    if rate:
        mf6.ModflowGwfwel(model, pname="pumps", stress_period_data=[((0, 2, 6), rate)])
    return simulation


def drained(folder):
    return drying(folder, 12)


def dry_well(folder):
    return drying(folder, 12, -5)


def walled(folder):
    """Without NEWTON, and with far more water on one side of the barrier than on the other."""
    simulation, model, _ = flow_model(folder, shape=(1, 2, 8))
    mf6.ModflowGwfnpf(model, icelltype=1, k=20)
    mf6.ModflowGwfchd(model, stress_period_data=[((0, 0, 0), 20), ((0, 1, 7), 5)])
    mf6.ModflowGwfhfb(model, stress_period_data=[((0, 0, 3), (0, 0, 4), 1e-3),
                                                 ((0, 1, 3), (0, 1, 4), -0.01)])
    return simulation


def dry_till(folder, idomain=1):
    """Without NEWTON. Recharge and EVT pass two dry layers, above a fixed head too."""
    simulation, model, grid = flow_model(folder, idomain=idomain)
    model.ic.strt = 6
    mf6.ModflowGwfnpf(model, icelltype=1, k=[0.02, 0.02, 10], k33=[0.002, 0.002, 0.01])
    mf6.ModflowGwfchd(model, stress_period_data=[((2, row, 0), 5) for row in range(5)])
    mf6.ModflowGwfrcha(model, pname="rain", recharge=2e-3, auxiliary=["brought"], aux={0: [20.0]})
    mf6.ModflowGwfevta(model, surface=9, rate=2e-3, depth=6)
    return simulation, grid


def pinched_till(folder):
    idomain = np.ones(SHAPE, int)
    idomain[1, :, 3:] = -1
    return dry_till(folder, idomain)[0]


def warm_rain(folder):
    simulation, grid = dry_till(folder)
    model = mf6.ModflowGwe(simulation, modelname="heat")
    add_solver(model)
    mf6.ModflowGwedis(model, **grid)
    mf6.ModflowGweic(model, strt=10)
    mf6.ModflowGweadv(model)
    mf6.ModflowGwecnd(model, xt3d_off=True, ktw=5e4, kts=2e5)
    mf6.ModflowGweest(model, porosity=0.2, heat_capacity_solid=800, density_solid=2650)
    mf6.ModflowGwessm(model, sources=[("rain", "aux", "brought")])
    mf6.ModflowGwfgwe(simulation, exgmnamea="flow", exgmnameb="heat")
    return simulation


def wet_season(folder):
    """The water table rises through ground that sorbs, and yields half of its pores."""
    simulation = wet_solute(folder)
    model = simulation.get_model("flow")
    mf6.ModflowGwfsto(model, iconvert=[1, 0, 0], ss=1e-4, sy=0.1, transient={0: True})
    mf6.ModflowGwfrcha(model, recharge={0: 0.01, 1: -0.01})
    return simulation


def emptied(folder):
    """A column from which MODFLOW loses what the upper cell held before the step that dries it."""
    simulation = mf6.MFSimulation(sim_ws=folder, verbosity_level=0)
    mf6.ModflowTdis(simulation, perioddata=[(0.3, 10, 1)])
    model = mf6.ModflowGwf(simulation, modelname="flow")
    add_solver(model)
    mf6.ModflowGwfdis(model, nlay=3, nrow=1, ncol=1, top=3, botm=[2, 1, 0])
    mf6.ModflowGwfic(model, strt=2.7)
    mf6.ModflowGwfnpf(model, icelltype=1, k=1)
    mf6.ModflowGwfsto(model, iconvert=1, ss=1e-5, sy=0.1, transient={0: True})
    mf6.ModflowGwfwel(model, stress_period_data=[((2, 0, 0), -0.5)])
    return simulation


def overshoot(folder):
    """The first iteration dries a sill, behind which the water then stands higher."""
    simulation = mf6.MFSimulation(sim_ws=folder, verbosity_level=0)
    mf6.ModflowTdis(simulation)
    model = mf6.ModflowGwf(simulation, modelname="flow")
    add_solver(model)
    bottom = np.zeros((1, 2, 9))
    bottom[0, 0, 4] = 7
    mf6.ModflowGwfdis(model, nrow=2, ncol=9, top=10, botm=bottom)
    mf6.ModflowGwfic(model, strt=10)
    mf6.ModflowGwfnpf(model, icelltype=1, k=1, wetdry=-1,
                      rewet_record=[("wetfct", 1, "iwetit", 1, "ihdwet", 0)])
    mf6.ModflowGwfchd(model, stress_period_data=[((0, row, column), head) for row in (0, 1)
                                                 for column, head in ((0, 10), (8, 2))])
    return simulation


def parched(folder):
    """Heads that start at the surface get the full rate of EVT, which dries the top layer."""
    simulation, model, _ = flow_model(folder)
    model.ic.strt = 30
    mf6.ModflowGwfnpf(model, icelltype=[1, 0, 0], k=[0.01, 5, 5], k33=[0.001, 1, 1])
    mf6.ModflowGwfchd(model, stress_period_data=[((2, row, 0), 28) for row in range(5)])
    mf6.ModflowGwfevta(model, surface=30, rate=4e-3, depth=5)
    return simulation


def plume(folder, cells=40):
    """XT3D's dispersion, in a flow that winds across the axes."""
    simulation = mf6.MFSimulation(sim_ws=folder, verbosity_level=0)
    mf6.ModflowTdis(simulation, perioddata=[(20, 10, 1)])
    centres = (np.arange(cells) + 0.5) * 100 / cells
    x, y = np.meshgrid(centres, centres[::-1])
    grid = dict(nrow=cells, ncol=cells, delr=100 / cells, delc=100 / cells, top=1, botm=0)
    flow = mf6.ModflowGwf(simulation, modelname="flow")
    add_solver(flow)
    mf6.ModflowGwfdis(flow, **grid)
    mf6.ModflowGwfic(flow, strt=10)
    mf6.ModflowGwfnpf(flow, k=10 * np.exp(np.sin(x / 8) * np.cos(y / 6))[None])
    mf6.ModflowGwfchd(flow, stress_period_data=[
        ((0, *at), 10 - 0.02 * x[at] - 0.01 * y[at]) for at in np.ndindex(x.shape)
        if {0, cells - 1} & set(at)])
    model = mf6.ModflowGwt(simulation, modelname="solute")
    add_solver(model)
    mf6.ModflowGwtdis(model, **grid)
    mf6.ModflowGwtic(model, strt=np.exp(-((x - 40)**2 + (y - 45)**2) / 72)[None])
    mf6.ModflowGwtadv(model, scheme="central")
    mf6.ModflowGwtdsp(model, alh=3, ath1=0.3)
    mf6.ModflowGwtmst(model, porosity=0.25)
    mf6.ModflowGwtssm(model)
    mf6.ModflowGwfgwt(simulation, exgmnamea="flow", exgmnameb="solute")
    return simulation


def plume_refined(folder):
    return plume(folder, 80)


if __name__ == "__main__":
    named = [globals()[name] for name in sys.argv[2:]]
    for build in named or (holes, bores, solute, wet_solute, column, coast, heat):
        build(Path(sys.argv[1]) / build.__name__).write_simulation(silent=True)
