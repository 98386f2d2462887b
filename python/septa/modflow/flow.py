"""The GWF model of a simulation, and the case as a whole."""

import warnings
from pathlib import Path
from typing import Any

import flopy
import numpy as np

from .._errors import Error
from . import transport
from .aquifer import Aquifer
from .barriers import flow_barriers, mean_factors
from .clock import Clock
from .simulation import data, load, package, packages, refuse, words
from .stresses import KINDS, stresses
from .wells import wells


def conductivities(npf: Any, aquifer: Aquifer) -> dict[int, np.ndarray]:
    """By the axis of an array: between layers, rows and columns."""
    for name in ("angle1", "angle2", "angle3"):
        if aquifer.array(npf, name, 0)[aquifer.active].any():
            refuse(npf.filename, f"the array {name.upper()} of NPF")
    k = aquifer.array(npf, "k")
    found = {2: k}
    for axis, name in ((1, "k22"), (0, "k33")):
        found[axis] = (k * aquifer.array(npf, name, 1) if data(npf, name + "overk")
                       else aquifer.array(npf, name, k))
    # A cell that water only passes through conducts upward alone, and far better than any other.
    heights = np.maximum(aquifer.heights, 1e-300)
    leakance = np.where(aquifer.active, found[0] / heights, 0).max(0)
    return {axis: np.where(aquifer.passes, 1e5 * leakance * heights if axis == 0 else 0, values)
            for axis, values in found.items()}


def water_table(model: Any, aquifer: Aquifer, unconfined: np.ndarray, yields: np.ndarray) -> dict:
    npf = package(model, "npf")
    is_newton = data(model.name_file, "newtonoptions") is not None
    table: dict[str, Any] = {"weighting": "upstream" if is_newton else "harmonic"}
    if data(npf, "cvoptions") is not None:
        table["leakance"] = "dewatered" if "dewatered" in words(npf, "cvoptions") else "variable"
    if data(npf, "perched"):
        table["perched"] = True
    if len(table) > 1 and aquifer.passes.any():
        refuse(npf.filename, "PERCHED or VARIABLECV beside an IDOMAIN of -1")
    if not is_newton and unconfined.any() and data(npf, "alternative_cell_averaging"):
        refuse(npf.filename, "ALTERNATIVE_CELL_AVERAGING in convertible cells without NEWTON")
    if data(package(model, "sto"), "ss_confined_only"):
        table["compressed"] = "full"
    if (yields != unconfined).any():
        table["yields"] = aquifer.field(yields)
    return table


def dry_cells(model: Any, aquifer: Aquifer, unconfined: np.ndarray, flow: dict) -> dict:
    """Without NEWTON, MODFLOW switches a dry cell off. These keys follow it, or stop the run."""
    npf = package(model, "npf")
    table: dict[str, Any] = {}
    wetdry = aquifer.array(npf, "wetdry", 0)
    # A negative threshold lets only the cell below wet it.
    has_cell_below = np.zeros(aquifer.shape, bool)
    has_cell_below[:-1] = (aquifer.active | aquifer.passes)[1:]
    rewets = (wetdry > 0) | ((wetdry < 0) & has_cell_below)
    if data(npf, "rewet_record") is None or not rewets[unconfined].any():
        table["rewets"] = False
    elif not rewets[unconfined].all():
        table["rewets"] = aquifer.field(rewets | ~unconfined)
    listed = [exchange["name"] for exchange in flow.get("exchanges", [])]
    for owner in packages(model, *KINDS):
        descends = owner.package_type[:3] in ("rch", "evt") and not data(owner, "fixed_cell")
        if descends and not (unconfined & has_cell_below).any():
            continue
        key = "descending" if descends else "needs_water"
        if owner.package_name in listed:
            table.setdefault(key, []).append(owner.package_name)
        elif owner.package_type == "rcha" and "recharge" in flow:
            table.setdefault(key, []).append("recharge")
    return table


def darcy_flow(model: Any, aquifer: Aquifer, clock: Clock, others: list[Any]) -> dict:
    npf, sto = package(model, "npf"), package(model, "sto")
    k = conductivities(npf, aquifer)
    is_isotropic = np.array_equal(k[0], k[2]) and np.array_equal(k[1], k[2])
    along_axes = [aquifer.field(k[n]) for n in (2, 1, 0)]
    flow: dict[str, Any] = {
        "model": "darcy",
        "permeability": along_axes[0] if is_isotropic else along_axes,
        "initial": aquifer.field(aquifer.array(package(model, "ic"), "strt"))}
    kinds = np.where(aquifer.active, aquifer.array(npf, "icelltype", 0), 0)
    if data(npf, "thickstrt") and (kinds < 0).any():
        refuse(npf.filename, "the option THICKSTRT of NPF")
    unconfined = yields = kinds != 0
    if clock.stores:
        yields = aquifer.active & (aquifer.array(sto, "iconvert", 0) != 0)
        storage = np.where(aquifer.active, aquifer.array(sto, "ss", 0), 0)
        if data(sto, "storagecoefficient"):
            storage[aquifer.active] /= aquifer.heights[aquifer.active]
        flow["storage"] = aquifer.field(storage)
    if unconfined.any() or yields.any():
        is_everywhere = unconfined[aquifer.active | aquifer.passes].all()
        flow["unconfined"] = True if is_everywhere else aquifer.field(unconfined)
        flow["specific_yield"] = aquifer.field(aquifer.array(sto, "sy", 0)) if clock.stores else 0
        flow["water_table"] = water_table(model, aquifer, unconfined, yields)
    barriers = []
    if method := data(npf, "alternative_cell_averaging"):
        barriers += mean_factors(aquifer, method.lower(), k)
    for hfb in packages(model, "hfb"):
        barriers += flow_barriers(hfb, aquifer)
    if barriers:
        flow["barriers"] = barriers
    for maw in packages(model, "maw"):
        if others:
            refuse(maw.filename, "MAW beside transport")
        flow.setdefault("wells", []).extend(wells(model, maw, aquifer, clock, k, unconfined))
    flow.update(stresses(model, aquifer, clock, unconfined, transport.sources_of(model, others)))
    if unconfined.any() and data(model.name_file, "newtonoptions") is None:
        flow["water_table"].update(dry_cells(model, aquifer, unconfined, flow))
    return flow


def case_of(simulation: Any) -> dict:
    models = list(simulation.model_dict.values())
    model = next(one for one in models if one.model_type.startswith("gwf"))
    others = [one for one in models if one is not model]
    for kind in ("dis", "npf", "ic"):
        if package(model, kind) is None:
            raise Error(f"the model {model.name} has no {kind.upper()} package.")
    aquifer = Aquifer(model)
    clock = Clock(simulation.tdis, package(model, "sto"))
    flow = darcy_flow(model, aquifer, clock, others)
    case = {"name": model.name, "grid": aquifer.grid(), "flow": flow}
    if others:
        case["scalars"] = {name: transport.scalar(name, other, aquifer, clock, case)
                           for name, other in zip(transport.scalar_names(others), others)}
        if "water_table" in flow and clock.stores:
            flow["water_table"]["sorbed"] = {
                name: aquifer.field(transport.sorbed_capacity(other, aquifer))
                for name, other in zip(case["scalars"], others)}
    if (buy := package(model, "buy")) is not None:
        if "unconfined" in flow or clock.stores:
            refuse(buy.filename, "BUY beside convertible cells or storage")
        for owner in packages(model, "riv", "drn", "evt", "evta"):
            refuse(buy.filename, f"BUY beside {owner.package_type[:3].upper()}")
        transport.add_buoyancy(buy, others, case)
    if others or clock.stores or sum(len(edges) - 1 for edges in clock.edges) > 1:
        case["time"] = {"periods": clock.periods}
    case["output"] = {"budgets": {"model": 1}}
    return case


def convert(path: Path) -> dict:
    failures = flopy.mf6.mfbase
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            return case_of(load(path))
    except (failures.MFDataException, failures.FlopyException,
            failures.MFInvalidTransientBlockHeaderException,
            failures.ReadAsArraysException) as error:
        raise Error(f"FloPy cannot read {path}: {' '.join(str(error).split())}") from None
