"""Loads a simulation through FloPy, and refuses by name whatever a case cannot express."""

import contextlib
import io
import re
import warnings
from pathlib import Path
from typing import Any, NoReturn

import flopy

from .._errors import Error

# These only say what is printed or saved, or how an iteration proceeds.
HARMLESS = set("""
    list print_input print_flows print_head save_flows boundnames obs6 auxiliary aux nogrb grb6
    length_units time_units start_date_time export_array_ascii export_array_netcdf crs
    save_specific_discharge save_saturation netcdf_mesh2d netcdf_structured xorigin yorigin angrot
    density afrcsv auto_flow_reduce_csv continue nocheck memory_print_option maxerrors
    profile_option save_wells""".split())
# Only packages that are refused make use of these.
HARMLESS |= {"latent_heat_vaporization"}
STRESS = "auxmultname ts6 "
# The packages that are understood, each with its options that change the answer.
OPTIONS = {
    "gwf6": "newton", "gwt6": "", "gwe6": "", "tdis6": "", "dis6": "", "ic6": "", "hfb6": "",
    "npf6": "alternative_cell_averaging variablecv perched rewet k22overk k33overk thickstrt",
    "sto6": "storagecoefficient ss_confined_only", "buy6": "denseref hhformulation_rhs",
    "chd6": STRESS, "riv6": STRESS, "ghb6": STRESS, "drn6": STRESS,
    "wel6": STRESS + "auto_flow_reduce flow_reduction_length",
    "rch6": STRESS + "readasarrays fixed_cell tas6",
    "evt6": STRESS + "readasarrays fixed_cell tas6 surf_rate_specified",
    "maw6": "ts6 no_well_storage head budget budgetcsv shutdown_theta shutdown_kappa",
    "adv6": "scheme", "dsp6": "xt3d_off xt3d_rhs", "cnd6": "xt3d_off xt3d_rhs", "ssm6": "",
    "mst6": "sorption first_order_decay sorbate", "est6": "density_water heat_capacity_water",
    "cnc6": STRESS, "ctp6": STRESS, "src6": STRESS, "esl6": STRESS,
}
OUTPUT_PACKAGES = {"oc6", "obs6"}


def refuse(where: str, what: str) -> NoReturn:
    raise Error(f"{where}: {what} is not supported, and would change the answer.")


def lines_of(file: Path, name: str) -> list[list[str]]:
    """The words of each line of a block, or of a whole file.

    FloPy passes over the options that it does not know.
    """
    found: list[list[str]] = []
    inside = not name
    try:
        with open(file, encoding="utf-8-sig", errors="replace") as text:
            for line in text:
                words = [word.strip("'\"")
                         for word in re.findall(r"""'[^']*'|"[^"]*"|[^\s,]+""", line)]
                if not words or words[0].startswith(("#", "!", "//")):
                    continue
                if inside and words[0].lower() == "end":
                    break
                if inside:
                    found.append([words[0].lower(), *words[1:]])
                inside = inside or [word.lower() for word in words[:2]] == ["begin", name]
    except OSError as error:
        raise Error(f"cannot read {file}: {error.strerror}") from None
    return found


def check_file(folder: Path, kind: str, name: str) -> Path:
    file = folder / name.replace("\\", "/")
    if kind not in OPTIONS:
        refuse(name, f"the package {kind.upper().removesuffix('6')}")
    options = lines_of(file, "options")
    if options and options[0][0] == "open/close":
        options = lines_of(folder / options[0][1].replace("\\", "/"), "")
    for option, *_ in options:
        if option not in HARMLESS and option not in OPTIONS[kind].split():
            refuse(name, f"the option {option.upper()} of {kind.upper().removesuffix('6')}")
    return file


def check_simulation(file: Path) -> None:
    models = lines_of(file, "models")
    if not models or any(len(words) < 2 for words in models):
        raise Error(f"{file} lists no models. Give the mfsim.nam of a MODFLOW 6 simulation.")
    for kind, name, *_ in models + lines_of(file, "timing"):
        for package, *rest in lines_of(check_file(file.parent, kind, name), "packages"):
            if package not in OUTPUT_PACKAGES and rest:
                check_file(file.parent, package, rest[0])
    exchanges = [words[0] for words in lines_of(file, "exchanges")]
    for kind in exchanges:
        if kind not in ("gwf6-gwt6", "gwf6-gwe6"):
            refuse(file.name, f"the exchange {kind.upper().replace('6', '')}")
    if [words[0] for words in models].count("gwf6") != 1 or len(exchanges) != len(models) - 1:
        refuse(file.name, "any set of models but one GWF, with GWT and GWE models that it drives,")


def load(path: Path) -> Any:
    file = path / "mfsim.nam" if path.is_dir() else path
    if file.name != "mfsim.nam":
        raise Error(f"{file} is not named mfsim.nam. Give that file of a MODFLOW 6 simulation.")
    check_simulation(file)
    with contextlib.redirect_stdout(io.StringIO()), warnings.catch_warnings():
        warnings.simplefilter("ignore")
        return flopy.mf6.MFSimulation.load(sim_ws=file.parent, verbosity_level=0)


def packages(model: Any, *kinds: str) -> list[Any]:
    return [one for one in model.packagelist if one.package_type in kinds]


def package(model: Any, kind: str) -> Any:
    """The model's one package of a kind, or None."""
    return next(iter(packages(model, kind)), None)


def data(owner: Any, name: str, default: Any = None) -> Any:
    """An option or array of a package that may be None."""
    entry = getattr(owner, name, None)
    if entry is None or not entry.has_data():
        return default
    is_array = isinstance(entry, flopy.mf6.data.mfdataarray.MFArray)
    return entry.array if is_array else entry.get_data()


def words(owner: Any, name: str) -> list[str]:
    """Those of an option that is a record, in lower case."""
    return [str(word).lower() for word in data(owner, name, [[]])[0]]
