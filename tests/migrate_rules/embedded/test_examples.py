import ast
import doctest
from textwrap import dedent

import pytest

from msrewrite.migrate_rules.api.findings import Migration, Status
from msrewrite.migrate_rules.embedded.docstrings import migrate_with_docstrings
from msrewrite.migrate_rules.embedded.markdown import migrate_markdown
from msrewrite.migrate_rules.engine.migrator import migrate_source


def assert_renamed(migrate_text, template):
    old, new = (dedent(template).replace("NAME", name) for name in ("ms_function", "jit"))
    for newline in ("\n", "\r\n"):
        migration = migrate_text(old.replace("\n", newline), migrate_source)
        assert migration.text == new.replace("\n", newline)
        assert all("jit" in new.split("\n")[found.line - 1][found.column - 1 :] for found in migration.findings)
        assert bool(migration.findings) == (old != new)
    assert migrate_text(new, migrate_source).text == new


@pytest.mark.parametrize(
    "template",
    [
        '''
        def f():
            """Prose about ms_function stays.

            Examples:
                >>> from mindspore import NAME
                >>> @NAME
                ... def g(x):
                ...     return x
                >>> print("ms_function")
                ms_function
                >>> NAME(abs)"""
        ''',
        '''
        from mindspore import NAME
        class Net:
            r"""
            >>> def g():
            >>>     return NAME(abs)  # doctest: +SKIP
            """
            f = NAME(abs)
        ''',
        '''
        import mindspore as ms
        NOT_A_DOCSTRING = """
        >>> ms.ms_function(abs)
        """
        def f():
            """
            >>> ms.NAME(abs)
            """
        def g():
            """
            >>> import other as ms
            >>> ms.ms_function(abs)
            """
        ''',
    ],
)
def test_docstring_examples(template):
    assert_renamed(migrate_with_docstrings, template)


def test_whole_file_suppression_holds_for_docstrings():
    text = '"""\n>>> import mindspore as ms\n>>> ms.ms_function(abs)\n"""\n# msrewrite: ignore-file[jit]\n'
    assert migrate_with_docstrings(text, migrate_source).text == text
    assert "ms.jit" in migrate_with_docstrings(text.replace("[jit]", "[rename]"), migrate_source).text


@pytest.mark.parametrize(
    "template",
    [
        "Prose about `ms_function`.\n```python\nfrom mindspore import NAME\nNAME(abs)\n```\n```sh\nms_function\n```",
        "~~~ Python title=x\nimport mindspore as ms\n~~~\n\n```py\n!pip install x\nms.NAME(abs)\n```\n",
        "1. Step\n\n   ```python\n   import mindspore as ms\n\n   ms.NAME(abs)\n   ```\n",
        "> ```python\n> import mindspore as ms\n>\n> ms.NAME(abs)\n> ```\n",
        "```pycon\n>>> import mindspore as ms\n>>> ms.NAME(abs)\n<ms_function>\n```\n",
        "````markdown\n```python\nimport mindspore as ms\nms.ms_function(abs)\n```\n````\n",
        "<details>\n```python\n    import mindspore as ms\n    ms.NAME(abs)\n```\n</details>\n",
        "```python\nimport mindspore as ms\nms.NAME(abs)",
    ],
)
def test_markdown_fences(template):
    assert_renamed(migrate_markdown, template)


def test_example_gains_the_import_that_its_surroundings_lack():
    text = "```python\nfrom mindspore import ms_function\n```\n\n```python\nms_function(abs)\n```\n"

    def rename_where_used(code):
        return Migration(code.replace("ms_function", "jit") if "(abs)" in code else code, ())

    migrated = migrate_markdown(text, rename_where_used).text
    assert migrated == text.replace("ms_function(abs)", "from mindspore import jit\njit(abs)")


def test_added_lines_get_prompts_and_the_example_still_passes():
    def add_helper(code):
        helper = 'def twice(x):\n    """Doubles."""\n    return 2 * x\n\n\n'
        return Migration(code if ">>>" in code else code.replace("old(2)", helper + "twice(\n    2)"), ())

    text = migrate_with_docstrings('"""\n>>> x = 1\n>>> old(2)\n4\n"""\n', add_helper).text
    test = doctest.DocTestParser().get_doctest(ast.get_docstring(ast.parse(text)), {}, "example", None, None)
    assert "...\n" not in text
    assert tuple(doctest.DocTestRunner().run(test)) == (0, 3)


def test_fragment_is_mentioned_only_if_it_would_have_needed_work():
    text = "```python\nsh mindspore_hub.sh\n```\n```python\nfrom mindspore import ms_function\nf(...\n```\n"
    migration = migrate_markdown(text, migrate_source)
    assert migration.text == text
    assert [(found.status, found.line) for found in migration.findings] == [(Status.REVIEW, 6)]
