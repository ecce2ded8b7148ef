import matplotlib

from normlab.figures import escape_mathtext, panels, render_png, render_png_and_svg, style_context


def make_figure(title="A line"):
    with style_context():
        figure, axes = panels(title, height=2)
        axes.plot([0, 1])
    return figure


def test_rendering_ignores_user_rcparams():
    with matplotlib.rc_context({"lines.linewidth": 9, "savefig.bbox": "tight", "font.size": 4}):
        with_user_rcparams = render_png_and_svg(make_figure())
    assert with_user_rcparams == render_png_and_svg(make_figure())


def test_escaped_dollar_signs_are_not_parsed_as_math():
    assert render_png(make_figure(escape_mathtext(r"from $\oops to $5"))).startswith(b"\x89PNG")


def test_chart_displays_with_alt_text():
    data, metadata = make_figure()._repr_mimebundle_()
    assert data["image/png"].startswith("iVBOR")
    assert metadata["image/png"]["alt"] == "A line"
