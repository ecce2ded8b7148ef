import nbformat
import pytest

from normlab import Evidence, Result
from normlab.course import show, verdicts
from normlab.course.build.lint import find_errors, find_warnings
from normlab.course.build.markup import render_markdown
from normlab.course.build.notebook import execute_lesson, is_up_to_date
from normlab.course.build.slides import render_deck
from normlab.course.lesson import read_lesson
from normlab.errors import UserError
from normlab.figures import panels


@pytest.fixture
def make_lesson(tmp_path):
    def make_lesson(cells):
        source = tmp_path / "01_test.py"
        source.write_text(f"# %% [markdown]\n# # Title\n\n{cells}\n", encoding="utf-8")
        return read_lesson(source)

    return make_lesson


def test_placeholder_is_evaluated_in_place_or_when_first_defined(sample_lesson, sample_notebook):
    opening, _, predict, *_ = (cell.source for cell in sample_notebook.cells)
    assert r"The mean is 2.33, or $\frac{{a}}{{b}}$" in opening
    assert "<summary>Show the answer</summary>\n\nYes, by 33%." in predict
    assert "Now it is 10" in render_deck(sample_lesson, sample_notebook)


def test_execution_is_deterministic(sample_lesson, sample_notebook):
    nbformat.validate(sample_notebook)
    assert nbformat.writes(execute_lesson(sample_lesson)) == nbformat.writes(sample_notebook)


def test_long_plotting_code_and_predicted_output_are_collapsed(make_lesson):
    draw = "from IPython.display import display\ndisplay({'image/png': ''}, raw=True)"
    predict = "[markdown] tags=['predict']\n# Well?\n# Answer: Yes."
    cells = [f"\n{draw}", "\n" + "x = 1\n" * 10 + draw, predict, "\nprint(1 < 2)", "\nprint(3)"]
    notebook = execute_lesson(make_lesson("\n\n".join(f"# %% {cell}" for cell in cells)))
    _, short, long, _, predicted, other = notebook.cells
    assert (short.metadata, long.metadata) == ({}, {"jupyter": {"source_hidden": True}})
    assert predicted.outputs[0].data["text/html"].endswith(">True</pre></details>")
    assert other.outputs[0].text == "3\n"


def test_notebook_is_outdated_after_source_edit(make_lesson):
    cells = "# %%\nx = 1\n\n# %% [markdown] tags=['slide']\n# ## It is {{ x }}"
    notebook = execute_lesson(make_lesson(cells))
    assert is_up_to_date(notebook, make_lesson(cells))
    assert not is_up_to_date(notebook, make_lesson(cells.replace("x = 1", "x = 2")))
    assert not is_up_to_date(notebook, make_lesson(cells.replace("{{ x }}", "{{ -x }}")))


@pytest.mark.parametrize(
    ("cells", "message"),
    [
        ('# %% [markdown] tags=["soluton"]\n# Secret', "Did you mean 'solution'"),
        ("# %%\n### BEGIN SOLUTION\nsecret = 1", "END SOLUTION"),
        ("# %%\n# BEGIN SOLUTION\nsecret = 1\n# END SOLUTION", "END SOLUTION"),
        ("# %%\n### Begin solution\nsecret = 1\n### End solution", "END SOLUTION"),
        ("# %% [markdown]\n# ### BEGIN SOLUTION\n# Secret\n# ### END SOLUTION", "in a code cell"),
        *(
            (f"# %% [markdown] {options}\n# Secret", "one tag")
            for options in (
                'tag=["solution"]',
                "tags=[solution]",
                'tags="solution"',
                'tags=["solution"',
                "tags=[“solution”]",
                "solution",
                'tags=["reading", "solution"]',
            )
        ),
        ("# %% [markdown]\n# It is {{ nothing }}.", "no cell defines .* nothing"),
    ],
)
def test_malformed_cell_is_rejected(make_lesson, cells, message):
    with pytest.raises(UserError, match=message):
        execute_lesson(make_lesson(cells))


def test_artist_repr_is_removed_from_plot_output(make_lesson):
    cells = "import matplotlib.pyplot as plt\nplt.plot([1])", "plt.title('a')", "plt.plot([1])\n2"
    _, *executed = execute_lesson(make_lesson("\n\n".join(f"# %%\n{cell}" for cell in cells))).cells
    assert [len(cell.outputs) for cell in executed] == [1, 1, 2]


@pytest.mark.parametrize(("text", "has_warning"), [("$3 or $5", True), (r"\$3, $1$ or $2$", False)])
def test_unescaped_dollar_signs_get_a_warning(make_lesson, text, has_warning):
    messages = find_warnings(make_lesson(f"# %% [markdown]\n# {text}"), nbformat.v4.new_notebook())
    assert any("dollar sign" in message for message in messages) == has_warning


def test_invalid_latex_is_rejected():
    assert "<mfrac>" in render_markdown(r"$\frac12$")
    with pytest.raises(UserError, match="Cannot typeset"):
        render_markdown(r"$\farc12$")


def test_lint_reports_missing_parts(sample_lesson, sample_notebook):
    messages = "\n".join(find_errors(sample_lesson) + find_warnings(sample_lesson, sample_notebook))
    for missing_part in "slider", "verdicts", "three points", 'check("1.1", average)':
        assert missing_part in messages
    assert "predict" not in messages


def test_show_requires_alt_text():
    with pytest.raises(UserError, match="alt="):
        show(panels("Dots")[0])


def test_verdicts_rejects_unknown_claim():
    result = Result()
    result.add_claim("means-are-big", "Means are big", [Evidence("here", "mean", 2, ">", 3)])
    with pytest.raises(UserError, match="Did you mean 'means-are-big'"):
        verdicts(result, "mean-are-big")
