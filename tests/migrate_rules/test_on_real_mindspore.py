"""The promise itself: on each real target, a ported program gives what the original gave on real 1.10."""

import pytest

from msrewrite.migrate_rules.engine.registry import built_in_rules
from msrewrite.releases import V2_0
from support.programs import Program, difference, left_to_do, listed_programs, migrate, run_on_releases, sides_of

pytestmark = pytest.mark.mindspore

# Their examples are code that 1.10 itself no longer takes, so there is nothing to compare with; the port has to run.
OLDER_THAN_1_10 = {rule.name for rule in built_in_rules() if rule.release < V2_0} - {"import-path"}
# Those of source-dependent rules for older code mean something else on 1.10: see test_older_code.py.
RULES = [rule for rule in dict.fromkeys(built_in_rules()) if rule.example and (rule.evident or rule.release >= V2_0)]
EXAMPLES = [Program(rule.name, sides_of(rule.example)[0]) for rule in RULES]
PROGRAMS = {program.name: program for program in [*EXAMPLES, *listed_programs()]}
# The targets of one run after another, and the release on which the result then runs.
ROUTES = {
    "2.0": (["2.0"], "2.0"),
    "2.10": (["2.10"], "2.10"),
    "2.0-2.10": (["2.0", "2.10"], "2.10"),
    **{f"every-2.x-on-{release}": (["2.0..2.10"], release) for release in ("2.0", "2.7", "2.10")},
}


def variants(program):
    """The source to run in each mode."""
    compiled = program.compiled()
    return {
        "pynative": program.source,
        "graph": (compiled or program).source if compiled or "construct" in program.body else None,
    }


def is_on_route(program, route):
    return ROUTES[route][0][-1].split("..")[-1] in program.targets


def port(source, route):
    reports, release = [], "1.10"
    for target in ROUTES[route][0]:
        migration = migrate(source, to=target, source=release)
        source, release, reports = migration.text, target, reports + left_to_do(migration)
    return source, reports


@pytest.fixture(scope="module")
def outcomes(request, tmp_path_factory):
    """Results by release, then by mode and source. Only the programs of the selected tests are run."""
    chosen = {item.callspec.params["name"] for item in request.session.items if item.module is request.module}
    folder, sources = tmp_path_factory.mktemp("programs"), {}
    for name in chosen:
        sources.update(
            {mode + text: (text, mode == "graph") for mode, text in variants(PROGRAMS[name]).items() if text}
        )
    before = run_on_releases({"1.10": sources}, folder)["1.10"]
    jobs = {release: {} for _, release in ROUTES.values()}
    for key, (text, in_graph) in sources.items():
        for route in ROUTES if "result" in before[key] or not in_graph else ():
            ported = port(text, route)[0]
            jobs[ROUTES[route][-1]][("graph" if in_graph else "pynative") + ported] = (ported, in_graph)
    return {"1.10": before, **run_on_releases(jobs, folder)}


@pytest.mark.parametrize(
    ("name", "route"),
    [(name, route) for name, program in PROGRAMS.items() for route in ROUTES if is_on_route(program, route)],
)
def test_port_gives_the_same_result_or_is_reported(name, route, outcomes):
    sources = {mode: text for mode, text in variants(PROGRAMS[name]).items() if text}
    runnable = [mode for mode, text in sources.items() if "result" in outcomes["1.10"][mode + text]]
    assert runnable or name in OLDER_THAN_1_10, outcomes["1.10"]["pynative" + sources["pynative"]]
    problems, reports = [], []
    for mode in runnable or ["pynative"]:
        ported, reports = port(sources[mode], route)
        before, after = outcomes["1.10"][mode + sources[mode]], outcomes[ROUTES[route][-1]][mode + ported]
        problem = after.get("error") or ("result" in before and difference(before["result"], after["result"]))
        problems += [f"{mode}: {problem}\n{ported}"] * bool(problem)
    # A report on a program that works is a needless warning, unless it is about data that this program lacks.
    is_about_data = all(finding.status.value == "review" for finding in reports)
    is_about_others = route.startswith("every")  # or about another release of the range
    assert (problems or is_about_data or is_about_others) if reports else not problems, "\n".join(problems) or reports
