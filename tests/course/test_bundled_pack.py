"""The pack of the bundled lessons, opened from file://."""

import re
from functools import cache
from urllib.parse import unquote, urlsplit

import pytest
from bs4 import BeautifulSoup

from normlab import SCALERS
from normlab._utils.resources import get_bundled_directory
from normlab.course.build.course import load_bundled_course
from normlab.course.build.pack import build_pack
from normlab.course.build.screenshots import PHONE_VIEWPORT, find_slide_problems, iter_slides
from normlab.course.lesson import list_lesson_sources, remove_solution_markers, split_fields

pytestmark = pytest.mark.slow

LESSON_NAMES = [source.stem for source in list_lesson_sources(get_bundled_directory("notebooks"))]
HAS_HORIZONTAL_SCROLL = (
    "document.documentElement.scrollWidth > document.documentElement.clientWidth"
)


@pytest.fixture(scope="module")
def course():
    return load_bundled_course()


@pytest.fixture(scope="module")
def pack(course, tmp_path_factory):
    """The pack without a runtime."""
    directory = tmp_path_factory.mktemp("pack") / "clé USB"
    build_pack(course, directory)
    return directory


@pytest.fixture(scope="module")
def interactive_pack(course, runtime, tmp_path_factory):
    directory = tmp_path_factory.mktemp("interactive") / "clé USB"
    build_pack(course, directory, runtime)
    return directory


@cache
def parse_html(path):
    return BeautifulSoup(path.read_text(encoding="utf-8"), "html.parser")


def get_font_size(image):
    return image.bounding_box()["width"] * float(image.get_attribute("data-text-share"))


def assert_slider_works(slider):
    """Assert that each input changes the image at its minimum or its maximum."""
    image = slider.locator("img")
    for control in slider.locator("input").all():
        initial_value = control.input_value()
        urls = {image.get_attribute("src")}
        for key in "Home", "End":
            control.press(key)
            urls.add(image.get_attribute("src"))
            assert image.evaluate("image => image.decode().then(() => image.naturalWidth)")
        assert len(urls) > 1
        control.fill(initial_value)


def search_site(page, query):
    page.get_by_placeholder("Search").fill(query)
    with page.expect_navigation():
        page.keyboard.press("Enter")
    return page.locator("#search-results li")


def open_first_slider(open_page, pack):
    """Open deck 2 at its first slider. Return the page, the slide's index and the input."""
    page = open_page(pack / "teacher" / "slides" / "02_gradient_descent.html")
    control = page.locator("section.present input").first
    number = next(number for number in iter_slides(page) if control.count())
    return page, number - 1, control


def test_pack_lists_every_claim_and_scaler(course, pack):
    claims = [claim for record in course.records.values() for claim in record["claims"]]
    verdicts = parse_html(pack / "student" / "claims.html").select(".claim > :nth-child(2) strong")
    assert [tag.text.lower() for tag in verdicts] == [f"{claim['verdict']}." for claim in claims]
    names = parse_html(pack / "student" / "which-scaler.html").select("tr:has(td) th")
    assert [name.text for name in names] == list(SCALERS)


@pytest.mark.parametrize("audience", ["student", "teacher"])
@pytest.mark.parametrize("fixture_name", ["pack", "interactive_pack"])
def test_links_resolve_within_their_directory(request, fixture_name, audience):
    directory = (request.getfixturevalue(fixture_name) / audience).resolve()
    for path in directory.glob("*.html"):
        for element in parse_html(path).select("[href], [src]"):
            url = urlsplit(element.get("href") or element["src"])
            if not url.scheme:
                target = (directory / unquote(url.path)).resolve()
                assert target.exists(), f"{path.name} links to {url.path}"
                assert target.is_relative_to(directory)
                if target.suffix == ".html" and re.fullmatch(r"[a-z][^=]*", url.fragment):
                    assert parse_html(target).find(id=url.fragment), f"{path.name}: {url}"


def test_ledger_and_lessons_link_to_each_other(course, pack):
    for record in course.records.values():
        lesson_page = f"{record['lesson']}.html"
        for claim in record["claims"]:
            for source, target in (lesson_page, "claims.html"), ("claims.html", lesson_page):
                card = parse_html(pack / "student" / source).find(id=claim["id"])
                assert card.find(href=f"{target}#{claim['id']}")


def test_student_pages_have_no_speaker_notes_or_solutions(course, pack):
    text = " ".join(parse_html(path).text for path in (pack / "student").glob("*.html"))
    text = " ".join(text.split())
    for lesson, _ in course.lessons:
        notes = [split_fields(cell.text)[1]["Notes"] for cell in lesson.get_cells("slide")]
        for secret in notes + [cell.text for cell in lesson.get_cells("solution")]:
            assert " ".join(secret.split()) not in text
        page = parse_html(pack / "student" / f"{lesson.name}.html")
        assert page.text.count("raise NotImplementedError") >= len(lesson.get_cells("exercise"))


def test_outputs_after_predictions_are_collapsed(course, pack):
    for lesson, _ in course.lessons:
        page = parse_html(pack / "student" / f"{lesson.name}.html")
        answers = page.select("details.answer:not([open])")
        assert len(answers) == len(lesson.get_cells("predict")), lesson.name
        for answer in answers:
            if output := answer.find_next_sibling(class_="output"):
                follows_later_answer = output.find_previous_sibling(class_="answer") is not answer
                assert follows_later_answer or output.select(".normlab-slider"), lesson.name


def test_lesson_page_checks_an_answer(course, interactive_pack, open_page, expect):
    solution = remove_solution_markers(
        course.lessons_by_number[3].lesson.get_cells("exercise")[0].text
    )
    exercise = open_page(interactive_pack / "student" / "03_cities.html").locator("#exercise-3-1")
    exercise.get_by_role("textbox").fill(solution)
    exercise.get_by_role("button", name="Check").click()
    expect(exercise.get_by_role("status")).to_contain_text("Correct")


def test_deck_links_to_its_scene(interactive_pack):
    deck_path = interactive_pack / "teacher" / "slides" / "03_cities.html"
    url = urlsplit(parse_html(deck_path).select_one(".scene-link a")["href"])
    assert (deck_path.parent / url.path).is_file()
    assert url.fragment == "scene=neighbours"


@pytest.mark.parametrize("name", LESSON_NAMES)
def test_lesson_page_works_on_phone(interactive_pack, open_page, name, expect):
    page = open_page(interactive_pack / "student" / f"{name}.html", PHONE_VIEWPORT)
    sliders = page.locator(".normlab-slider").all()
    assert sliders
    for slider in sliders:
        assert_slider_works(slider)

    answer = page.locator("details", has_text="Show the answer").first
    expect(answer.locator("p").first).to_be_hidden()
    answer.locator("summary").first.click()
    expect(answer.locator("p").first).to_be_visible()

    page.evaluate("for (const details of document.querySelectorAll('details')) details.open = true")
    assert not page.evaluate(HAS_HORIZONTAL_SCROLL)
    assert min(map(get_font_size, page.locator(".output img").all())) >= 8.8
    assert page.locator("article math").count()
    assert page.evaluate("document.fonts.load('1em \"STIX Two Math\"').then((f) => f.length)")


@pytest.mark.parametrize("name", LESSON_NAMES)
def test_deck_is_self_contained_and_fits_projector(pack, open_page, tmp_path, name):
    page = open_page((pack / "teacher" / "slides" / f"{name}.html").copy_into(tmp_path))
    slider_count = 0
    for _ in iter_slides(page):
        for slider in page.locator("section.present .normlab-slider").all():
            assert_slider_works(slider)
            slider_count += 1
    assert slider_count
    assert list(find_slide_problems(page)) == []


@pytest.mark.parametrize("audience", ["student", "teacher"])
def test_other_pages_fit_phone(interactive_pack, open_page, audience):
    page = open_page(interactive_pack / audience / "index.html", PHONE_VIEWPORT)
    for path in (interactive_pack / audience).glob("*.html"):
        if audience == "teacher" or path.stem not in LESSON_NAMES:
            page.goto(path.as_uri())
            assert not page.evaluate(HAS_HORIZONTAL_SCROLL), path.name


def test_image_and_slider_can_be_enlarged(pack, open_page, expect):
    page = open_page(pack / "student" / "04_pca.html", PHONE_VIEWPORT, has_touch=True)
    dialog = page.get_by_role("dialog")
    page.locator(".output > .scroll-pane img:visible").first.tap()
    assert get_font_size(dialog.locator("img")) > 12.9
    dialog.get_by_role("button", name="Close").tap()
    expect(dialog).to_have_count(0)

    button = page.locator(".normlab-slider + .toolbar button").first
    button.press("Enter")
    assert get_font_size(dialog.locator("img")) > 12.9
    expect(dialog.locator("input").last).to_be_in_viewport(ratio=1)
    assert_slider_works(dialog)
    page.set_viewport_size({"width": PHONE_VIEWPORT[1], "height": PHONE_VIEWPORT[0]})
    for element in dialog.locator("img, input, button").all():
        expect(element).to_be_in_viewport(ratio=0.99)
    page.keyboard.press("Escape")
    expect(dialog).to_have_count(0)
    expect(button).to_be_focused()
    assert_slider_works(page.locator(".normlab-slider").first)


def test_printed_answer_is_expanded_on_new_page(pack, open_page, expect):
    page = open_page(pack / "student" / "08_which_models_care.html")
    answer = page.locator(".answer").first
    page.emulate_media(media="print")
    page.evaluate("dispatchEvent(new Event('beforeprint'))")
    expect(answer.locator(".output").first).to_be_visible()
    expect(answer).to_have_css("break-before", "page")
    page.evaluate("dispatchEvent(new Event('afterprint'))")
    expect(answer.locator(".output").first).to_be_hidden()


def test_printed_lesson_has_images_but_no_controls(pack, open_page, expect):
    page = open_page(pack / "student" / "04_pca.html")
    page.emulate_media(media="print")
    expect(page.locator(".normlab-slider img").first).to_be_visible()
    expect(page.locator(".normlab-slider input").first).to_be_hidden()
    expect(page.locator(".skip-to-content")).to_be_hidden()


def test_scaler_guide_prints_on_two_pages(pack, open_page):
    page = open_page(pack / "student" / "which-scaler.html")
    for paper_format in "A4", "Letter":
        assert len(re.findall(rb"/Type /Page\b", page.pdf(format=paper_format))) == 2


def test_site_follows_dark_color_scheme(pack, open_page):
    page = open_page(pack / "student" / "04_pca.html", color_scheme="dark")
    background = page.evaluate("getComputedStyle(document.body).backgroundColor")
    assert max(map(int, re.findall(r"\d+", background))) < 50


def test_search_matches_terms_class_names_and_both_spellings(pack, open_page):
    page = open_page(pack / "student" / "index.html")
    for query, pattern in {
        "z-score": "z.scores?",
        "minmax": "min.?max.*",
        "MinMaxScaler": "min.?max.*",
        "KNeighborsClassifier()": "knn|kneighborsclassifier",
        "standardise": "standardiz.*",
        "centred": "center.*",
        "neighbors": "neighbou?r.*",
        "R²": "r²",
    }.items():
        matches = search_site(page, query).locator("mark").all_text_contents()
        assert matches, query
        assert {match for match in matches if not re.fullmatch(pattern, match, re.I)} == set()
    for query in "aardvark", "<img src=x> (aardvark[*":
        assert search_site(page, query).count() == 0


def test_search_result_scrolls_to_its_match(pack, open_page, expect):
    page = open_page(pack / "student" / "index.html")
    for query in "min-max", "z-score":
        search_site(page, query).filter(has=page.locator("span mark")).first.locator("a").click()
        expect(page.locator(":target mark").first).to_be_in_viewport()


def test_search_ranks_lessons_above_ledger(pack, open_page, expect):
    page = open_page(pack / "student" / "index.html")
    search_site(page, "layer normalization")
    expect(page.locator("#search-results h2").first).to_contain_text("13. Deep networks")


def test_search_snippets_omit_answers(pack, open_page, expect):
    page = open_page(pack / "student" / "08_which_models_care.html")
    answer = page.locator(".answer-text p").first.text_content().strip()
    result = search_site(page, answer).first
    expect(result).to_contain_text("Under a prediction")
    assert answer not in " ".join(page.locator("#search-results").text_content().split())
    result.locator("a").click()
    expect(page.locator(".answer-text p").first).to_be_in_viewport()


def test_clicker_advances_slide_after_slider_was_used(pack, open_page, expect):
    page, index, control = open_first_slider(open_page, pack)
    values_script = "[...document.querySelectorAll('input')].map((input) => input.value)"

    def move_with_keyboard():
        before = int(control.input_value())
        control.press("ArrowRight")
        expect(control).to_have_value(str(before + 1))

    for use_slider, key in [
        (lambda: control.click(position={"x": 5, "y": 5}), "ArrowRight"),
        (page.locator("section.present label span").first.click, "ArrowRight"),
        (move_with_keyboard, "PageDown"),
        (move_with_keyboard, "Space"),
    ]:
        page.evaluate(f"Reveal.slide({index}, 0, 99)")
        use_slider()
        values = page.evaluate(values_script)
        page.keyboard.press(key)
        assert page.evaluate("Reveal.getIndices().h") == index + 1
        assert page.evaluate(values_script) == values

    page.evaluate(f"Reveal.slide({index})")
    for _ in range(8):
        page.keyboard.press("Tab")
        assert page.locator("section:not(.present) :focus").count() == 0
    control.press("Escape")
    assert page.evaluate("Reveal.isOverview()")


def test_slide_answer_is_hidden_after_any_navigation(pack, open_page, expect):
    page = open_page(pack / "teacher" / "slides" / "01_what_scalers_do.html")
    answer = page.locator("section.present .answer")
    number = next(number for number in iter_slides(page) if answer.count())
    for keys in (
        ["End", "g", *str(number), "Enter"],
        ["ArrowRight", "ArrowLeft"],
        ["ArrowRight", "Escape", "ArrowLeft", "Escape"],
        ["reload"],
    ):
        expect(answer).to_be_visible()
        page.wait_for_function("location.hash === '#' + Reveal.getSlidePath()")
        for key in keys:
            page.reload() if key == "reload" else page.keyboard.press(key)
        page.wait_for_function(f"Reveal.isReady() && Reveal.getIndices().h == {number - 1}")
        expect(answer).to_be_hidden()
        page.keyboard.press("ArrowRight")


def test_speaker_view_synchronizes_sliders_and_deck(pack, open_page, expect):
    page, _, control = open_first_slider(open_page, pack)
    with page.expect_popup() as speaker_view:
        page.keyboard.press("s")
    preview = speaker_view.value.frame_locator("#current-slide iframe")
    preview_control = preview.locator("section.present input").first
    control.press("End")
    expect(preview_control).to_have_value(control.get_attribute("max"))
    preview_control.press("Home")
    expect(control).to_have_value("0")

    page.goto((pack / "teacher" / "slides" / "04_pca.html").as_uri() + "#/summary")
    expect(preview.locator("h1")).to_contain_text("PCA")
    expect(preview.locator("section.present h2")).to_have_text("Summary")
    expect(speaker_view.value.locator(".speaker-controls-notes")).to_contain_text("three points")
    preview.locator("body").press("Home")
    expect(page.locator("section.present h1")).to_be_visible()


def test_notes_appear_only_in_speaker_view(pack, open_page, expect):
    page = open_page(pack / "teacher" / "slides" / "04_pca.html")
    page.wait_for_function("Reveal.isReady()")
    page.keyboard.press("ArrowRight")
    notes = page.locator("section.present .notes")
    expect(notes).to_be_hidden()
    with page.expect_popup() as speaker_view:
        page.keyboard.press("s")
    speaker_notes = speaker_view.value.locator(".speaker-controls-notes")
    expect(speaker_notes).to_contain_text(notes.text_content())
