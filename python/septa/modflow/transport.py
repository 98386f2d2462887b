"""GWT and GWE models, as scalars."""

import re
from typing import Any

import numpy as np

from .._errors import Error
from .aquifer import Aquifer
from .clock import Clock
from .simulation import data, package, packages, refuse
from .stress_lists import auxiliary_names, entries_in_time
from .stresses import KINDS, Sources


def scalar_names(models: list[Any]) -> list[str]:
    """`concentration` and `temperature`, with the model's name if there are several of a kind."""
    kinds = [model.model_type[:3] for model in models]
    return [{"gwt": "concentration", "gwe": "temperature"}[kind]
            + ("_" + re.sub(r"\W", "_", model.name, flags=re.ASCII) if kinds.count(kind) > 1
               else "")
            for kind, model in zip(kinds, models)]


def sources_of(flow: Any, models: list[Any]) -> Sources:
    sources: Sources = {owner.package_name.lower(): {} for owner in packages(flow, *KINDS)
                        if models}
    for name, model in zip(scalar_names(models), models):
        ssm = package(model, "ssm")
        if data(ssm, "fileinput") is not None:
            refuse(ssm.filename, "the FILEINPUT block of SSM")
        for brought in sources.values():
            brought[name] = None
        for owner, kind, variable in data(ssm, "sources", []):
            if kind.lower() != "aux":
                refuse(ssm.filename, f"the source type {kind.upper()} of SSM")
            if (owner.lower() not in sources
                    or variable.lower() not in auxiliary_names(flow.get_package(owner))):
                raise Error(f"{ssm.filename}: no package {owner} has a variable {variable}.")
            sources[owner.lower()][name] = variable.lower()
    return sources


def sorbed_capacity(model: Any, aquifer: Aquifer) -> np.ndarray:
    mst = package(model, "mst")
    if (isotherm := data(mst, "sorption")) is None:
        return np.zeros(aquifer.shape)
    if str(isotherm).lower() not in ("linear", "true"):
        refuse(mst.filename, f"the SORPTION {str(isotherm).upper()} of MST")
    return aquifer.array(mst, "bulk_density") * aquifer.array(mst, "distcoef")


def solute(model: Any, aquifer: Aquifer) -> tuple[dict, np.ndarray]:
    """Also returns its rate of decay per volume."""
    mst = package(model, "mst")
    porosity = aquifer.array(mst, "porosity")
    sorbed = sorbed_capacity(model, aquifer)
    decay = 0 * porosity
    if data(mst, "first_order_decay"):
        decay = (porosity * aquifer.array(mst, "decay")
                 + sorbed * aquifer.array(mst, "decay_sorbed", 0))
    diffusion = porosity * aquifer.array(package(model, "dsp"), "diffc", 0)
    return {"capacity": aquifer.field(porosity + sorbed), "fluid_capacity": 1,
            "conductivity": aquifer.field(diffusion)}, decay


def heat(name: str, model: Any, aquifer: Aquifer, case: dict) -> tuple[dict, np.ndarray]:
    est, cnd = package(model, "est"), package(model, "cnd")
    porosity = aquifer.array(est, "porosity")
    water = float(data(est, "density_water", 1000)) * float(data(est, "heat_capacity_water", 4184))
    solid = aquifer.array(est, "density_solid") * aquifer.array(est, "heat_capacity_solid")
    found: dict[str, Any] = {"fluid_capacity": water}
    for key, of_water, of_solid in (
            ("capacity", water, solid),
            ("conductivity", aquifer.array(cnd, "ktw", 0), aquifer.array(cnd, "kts", 0))):
        wet, dry = porosity * of_water, (1 - porosity) * of_solid
        found[key] = aquifer.field(wet + dry)
        if "unconfined" in case["flow"]:
            parts = {f"{name}_{key}_solid": dry, f"{name}_{key}_water": wet}
            case.setdefault("fields", {}).update(zip(parts, map(aquifer.field, parts.values())))
            found[key] = " + saturation*".join(parts)
    return found, 0 * porosity


def dispersivity(dsp: Any, aquifer: Aquifer) -> dict:
    along, across = aquifer.array(dsp, "alh", 0), aquifer.array(dsp, "ath1", 0)
    for name, usual in (("alv", along), ("ath2", across), ("atv", across)):
        if aquifer.shape[0] > 1 and (aquifer.array(dsp, name, usual) != usual).any():
            refuse(dsp.filename, f"a vertical dispersivity {name.upper()} of its own")
    is_line = sorted(aquifer.shape)[1] == 1
    if data(dsp, "xt3d_off") and (along != across).any() and not is_line:
        refuse(dsp.filename, "XT3D_OFF, which drops the cross terms of dispersion,")
    lengths = {"longitudinal": aquifer.field(along), "transverse": aquifer.field(across),
               "faces": "inner"}
    return {"dispersivity": lengths} if along.any() or across.any() else {}


def sources_in_cells(model: Any, aquifer: Aquifer, clock: Clock, decay: np.ndarray,
                     stiffness: float) -> tuple[Any, Any]:
    """The source and the rate of loss. A fixed value is a loss so fast that nothing else counts."""
    owners = packages(model, "cnc", "ctp", "src", "esl")
    histories = [list(entries_in_time(model, owner, aquifer, clock)) for owner in owners]
    sources, losses = [], []
    for time in sorted({0.0, *(time for history in histories for time, _ in history)}):
        source, loss = np.zeros(aquifer.shape), decay.copy()
        for owner, history in zip(owners, histories):
            entries = [entries for start, entries in history if start <= time][-1]
            if len(entries["cell"]) == 0:
                continue
            cells = tuple(entries["cell"].T)
            values = next(iter(entries.values())) * entries["multiplier"]
            if owner.package_type in ("cnc", "ctp"):
                loss[cells], source[cells] = stiffness, stiffness * values
            else:
                np.add.at(source, cells, values / aquifer.volumes[cells])
        sources.append((time, aquifer.field(source)))
        losses.append((time, aquifer.field(-loss)))
    return clock.series(sources), clock.series(losses)


def scalar(name: str, model: Any, aquifer: Aquifer, clock: Clock, case: dict) -> dict:
    own = Aquifer(model)
    if own.shape != aquifer.shape or (own.active != aquifer.active).any() or aquifer.passes.any():
        refuse(own.file, "an IDOMAIN of -1, or one that differs from the flow's, in transport")
    adv = package(model, "adv")
    schemes = {"upstream": "upwind", "central": "central", "tvd": "tvd"}
    if adv is None:
        refuse(model.name, "a transport model without ADV")
    if (scheme := str(data(adv, "scheme", "upstream")).lower()) not in schemes:
        refuse(adv.filename, f"the SCHEME {scheme.upper()} of ADV")
    is_heat = model.model_type.startswith("gwe")
    if "unconfined" in case["flow"] and packages(model, "src"):
        refuse(model.name, "SRC in convertible cells")
    found, decay = heat(name, model, aquifer, case) if is_heat else solute(model, aquifer)
    found["advection"] = schemes[scheme]
    found.update(dispersivity(package(model, "cnd" if is_heat else "dsp"), aquifer))
    found["initial"] = aquifer.field(aquifer.array(package(model, "ic"), "strt"))
    shortest = min(np.diff(edges).min() for edges in clock.edges)
    source, loss = sources_in_cells(model, aquifer, clock, decay,
                                    1e9 * found["fluid_capacity"] / shortest)
    if not np.array_equal(source, 0):
        found["source"] = source
    if not np.array_equal(loss, 0):
        found["reactions"] = {name: loss}
    return found


def add_buoyancy(buy: Any, models: list[Any], case: dict) -> None:
    names = dict(zip((model.name.lower() for model in models), scalar_names(models)))
    case["flow"].update(heads="pointwise", buoyancy={})
    for _, slope, reference, model, *_ in data(buy, "packagedata"):
        if model.lower() not in names:
            raise Error(f"{buy.filename}: there is no transport model {model}.")
        name = names[model.lower()]
        case["flow"]["buoyancy"][name] = [0, 0, -float(slope) / float(data(buy, "denseref", 1000))]
        case["scalars"][name]["reference"] = float(reference)
