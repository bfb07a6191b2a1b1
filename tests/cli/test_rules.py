import runpy

from msrewrite.migrate_rules.engine.registry import all_rules
from support import REPOSITORY
from support.command import msrewrite, msrewrite_process, write_files


def test_listing_has_a_line_for_each_rule():
    names = [line.split()[0] for line in msrewrite("rules").out.splitlines()[1:]]
    assert sorted(names) == sorted(all_rules())


def test_each_rule_explains_itself():
    for name, rule in all_rules().items():
        words = " ".join(msrewrite("rules", name).out.split())
        assert words.startswith(f"{name} (MindSpore {rule.release}, ")
        assert " ".join(rule.reason.split()) in words
        assert " ".join(rule.example.split()) in words


def test_unknown_rule_gets_a_suggestion():
    outcome = msrewrite("rules", "missingname")
    assert outcome.status == 2
    assert "did you mean 'missing-name'?" in outcome.err


def test_reference_is_current():
    tool = runpy.run_path(str(REPOSITORY / "tools" / "write_rule_reference.py"))
    assert tool["PAGE"].read_text(encoding="utf-8") == tool["reference"](), "run tools/write_rule_reference.py"


PLUG_IN = """
from msrewrite.migrate_rules import Rule
from msrewrite.releases import V2_0

rule = Rule("team-graph", V2_0, reason="Our wrapper has a new name.", example="- team.graph\\n+ team.compiled")
rule.moves({":team.graph": ":team.compiled"})
"""


def with_plug_in(project, code, *arguments):
    files = {
        "team_rules.py": code,
        "team_rules-1.dist-info/METADATA": "Name: team_rules\nVersion: 1\n",
        "team_rules-1.dist-info/entry_points.txt": "[msrewrite.rules]\nteam = team_rules\n",
    }
    write_files(project / "site", files)
    write_files(project / "src", dict.fromkeys(["a.py", "b.py"], "import team\nteam.graph(abs)\n"))
    return msrewrite_process(*arguments, env={"PYTHONPATH": str(project / "site")})


def test_rule_of_an_installed_package_is_explained_and_applied(project):
    assert "Our wrapper has a new name." in with_plug_in(project, PLUG_IN, "rules", "team-graph").out
    assert with_plug_in(project, PLUG_IN, "migrate", "src", "--select", "team-graph").status == 0
    assert (project / "src/a.py").read_text() == "import team\nteam.compiled(abs)\n"


def test_package_whose_rules_do_not_load_is_named_once(project):
    outcome = with_plug_in(project, "import missing_module", "migrate", "src")
    assert (outcome.status, outcome.out) == (2, "")
    assert outcome.err.startswith("msrewrite: error: the rules of 'team'")
