"""The schema and the reference page name the keys and choices that the parser takes, and no others.

The parser lists what it takes when it refuses a word, so each part of the sample cases is given a
wrong one in turn. The samples must reach all of the schema, so no part goes unasked.
"""

import json
import re
from itertools import combinations
from pathlib import Path

import pytest
import yaml
from jsonschema import Draft7Validator

from harness import CHECKOUT, Septa

SCHEMA = json.loads((CHECKOUT / "inputs/case.schema.json").read_text())
VALIDATOR = Draft7Validator(SCHEMA)
PAGE = (CHECKOUT / "docs/case-file.md").read_text()
# JSON has no aliases, so that a change to a sample shows in one place.
SAMPLES = [json.loads(json.dumps(case)) for case in
           yaml.safe_load_all(Path(__file__).with_name("case_forms.yaml").read_text())]


def nodes(node):
    """Every mapping within the schema."""
    if isinstance(node, dict):
        yield node
    if isinstance(node, (dict, list)):
        for child in node.values() if isinstance(node, dict) else node:
            yield from nodes(child)


def form_of(value, node):
    """Follows references and alternatives to the node that describes `value`."""
    if "$ref" in node:
        return form_of(value, SCHEMA["definitions"][node["$ref"].removeprefix("#/definitions/")])
    if "anyOf" in node:
        return form_of(value, next(option for option in node["anyOf"]
                                   if VALIDATOR.evolve(schema=option).is_valid(value)))
    return node


def parts(value, node=SCHEMA, path=()):
    """Each part of a case: its path, its value, the node that holds it, and its form."""
    form = form_of(value, node)
    yield path, value, node, form
    if isinstance(value, dict):
        for key, child in value.items():
            holder = form.get("properties", {}).get(key, form["additionalProperties"])
            yield from parts(child, holder, (*path, key))
    elif isinstance(value, list):
        for n, child in enumerate(value):
            yield from parts(child, form["items"], (*path, n))


def first_uses(wanted, identity):
    """A sample, a path and a form for each distinct part that is wanted."""
    uses = {}
    for case in SAMPLES:
        for path, value, node, form in parts(case):
            if wanted(value, form):
                uses.setdefault(identity(path, node, form), (case, path, form))
    return list(uses.values())


MAPPINGS = first_uses(lambda value, form: "properties" in form, lambda path, node, form: id(form))
WORDS = first_uses(lambda value, form: isinstance(value, str), lambda path, node, form: id(node))


@pytest.fixture(scope="module")
def program(tmp_path_factory):
    septa = Septa(tmp_path_factory.mktemp("format"))
    septa.write("k.txt", "k\n" + "1\n" * 8)
    facets = "".join("facet normal 0 0 0\nouter loop\nvertex {}\nvertex {}\nvertex {}\n"
                     "endloop\nendfacet\n".format(*corners)
                     for corners in combinations(("0 0 0", "1 0 0", "0 1 0", "0 0 1"), 3))
    septa.write("part.stl", f"solid\n{facets}endsolid\n")
    return septa


def check(septa, case, *flags, status=0):
    septa.write("case.yaml", json.dumps(case))
    return septa.call("check", "case.yaml", *flags, status=status).stderr


def listed(septa, case, path, value, lead):
    """The words that the parser offers in place of a wrong one."""
    message = check(septa, case, "--set", f"{'.'.join(map(str, path))}={value}", status=2)
    found = re.search(lead + r" ([^.]*)\.", message)
    return set(found[1].split(", ")) if found else set()


def keys_taken(septa, case, path):
    keys = listed(septa, case, (*path, "qqq"), 1, "The keys here are")
    if path == ("flow",):  # those of all models, of which each takes some
        return set.union(*(listed(septa, case, ("flow", key), 1, "which takes")
                           for key in {"wells", "velocity"} - set(case["flow"])))
    return keys - set(case["grid"].get("solids", ()))


def test_the_schema_is_valid_described_and_whole_in_itself():
    Draft7Validator.check_schema(SCHEMA)
    for node in nodes(SCHEMA):
        assert node.get("$ref", "#").startswith("#")
        for key, child in node.get("properties", {}).items():
            assert child.get("description"), key


def test_the_samples_are_valid_and_reach_all_of_the_schema(program):
    reached = set()
    for case in SAMPLES:
        VALIDATOR.validate(case)
        check(program, case)
        reached |= {id(node) for _, _, node, _ in parts(case)}
    assert [key for node in nodes(SCHEMA) for key, child in node.get("properties", {}).items()
            if id(child) not in reached] == []


def test_the_schema_has_the_parsers_keys(program):
    for case, path, form in MAPPINGS:
        assert keys_taken(program, case, path) == set(form["properties"]), path


def test_the_schema_has_the_parsers_choices(program):
    models = {model for node in nodes(SCHEMA)
              for model in node.get("properties", {}).get("model", {}).get("enum", ())}
    for case, path, form in WORDS:
        # These take any name, or one that depends on the case.
        names_a_field = path[0] == "output" and {"fields", "covariances"} & set(path)
        if path[-1] in ("name", "well") or names_a_field:
            continue
        expected = models if path == ("flow", "model") else set(form.get("enum", ()))
        expected -= set("xyz"[len(case["grid"]["cells"]):])
        assert listed(program, case, path, "qqq", "must be one of") == expected, path


@pytest.mark.parametrize("path", sorted((CHECKOUT / "inputs/cases").glob("*.yaml")),
                         ids=lambda path: path.stem)
def test_a_shipped_case_is_valid(path):
    VALIDATOR.validate(yaml.safe_load(path.read_text()))


@pytest.mark.parametrize("mistake", [
    "scalars: {T: {conductivty: 1}}", "solver: {method: lu}", "time: {step: 1}",
    "flow: {model: stokes, viscosity: 1, wells: []}",
    "scalars: {T: {boundaries: {xmin: {value: 1, flux: 1}}}}",
    "scalars: {T: {boundaries: {xmin: {transfer: 1}}}}",
])
def test_the_schema_finds_a_mistake(mistake):
    assert not VALIDATOR.is_valid({"grid": {"cells": [2], "size": [1]}, **yaml.safe_load(mistake)})


# The tests above make the schema stand for the parser in those below.
KEY_SETS = [set(node["properties"]) for node in nodes(SCHEMA) if "properties" in node]
CHOICE_SETS = [set(node["enum"]) for node in nodes(SCHEMA) if "enum" in node]
KEYS, CHOICES = set.union(*KEY_SETS), set.union(*CHOICE_SETS)


def code_in(text):
    return re.findall(r"`([^`\n]+)`", text)


def tables(heading):
    """The rows of cells of each table of the page whose first heading starts so."""
    found = re.findall(rf"^\| {heading}.*\n\|-.*\n((?:\|.*\n)+)", PAGE, re.M)
    assert found, heading
    return [[row.split("|")[1:-1] for row in table.splitlines()] for table in found]


def test_the_page_names_each_mappings_keys_and_each_keys_choices_together():
    sections = [set(re.findall(r"[\w+-]+", " ".join(code_in(section))))
                for section in re.split(r"^#+ ", PAGE, flags=re.M)]
    for words in KEY_SETS + CHOICE_SETS:
        assert any(words - {"model"} <= section for section in sections), words


def test_each_table_of_the_page_has_the_keys_or_choices_of_one_part():
    for table in tables("Key"):
        keys = {key for row in table for key in code_in(row[0])}
        assert keys in KEY_SETS or keys | {"model"} in KEY_SETS, keys
    [solver] = [table for table in tables("Key") if any("`method`" in row[0] for row in table)]
    for key, values, _ in solver:
        form = SCHEMA["definitions"]["solver"]["properties"][code_in(key)[0]]
        assert set(code_in(values)) == set(form.get("enum", ()))
    assert {code_in(row[0])[0] for row in tables("Scheme")[0]} in CHOICE_SETS


def test_the_page_names_no_other_key_or_choice():
    in_expressions = {"strain_rate", "s", "t", "pi", "log", "min", "max", "null", "true", "false"}
    in_results = {"p", "u", "v", "w", "vorticity", "mask", "x_faces"}
    in_results |= {"layer", "elevation", "psi"}
    in_results |= {"balance", "boundary_flux", "diffusive_flux", "forces"}
    in_examples = {"rod", "part", "foil", "mid", "mean", "east", "tip", "hot", "day", "year"}
    in_examples |= {"heat", "enstrophy", "shells", "span"}
    code = "\n".join(code_in(PAGE) + re.findall(r"```yaml\n(.*?)```", PAGE, re.S))
    alone = {word for word in code_in(PAGE) if re.fullmatch(r"[a-z][\w+-]*", word)}
    before_colons = set(re.findall(r"(?<![\w-])([a-z]\w*): ", code))
    assert alone - KEYS - CHOICES == in_expressions | in_results
    assert before_colons - KEYS == in_examples
