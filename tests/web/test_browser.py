from contextlib import ExitStack
from zipfile import ZipFile

import pytest
from playwright.sync_api import expect

from tests.web.servers import REFUND, running

expect.set_options(timeout=30_000)


@pytest.fixture
def visit(browser, make_app):
    """Opens the home page, and fails the test on a script error or a breach of the CSP."""
    complaints = []
    with ExitStack() as stack:

        def open_page(options=None, **variables):
            url = stack.enter_context(running(make_app(**variables)))
            permissions = ["clipboard-read", "clipboard-write"]
            context = browser.new_context(permissions=permissions, **options or {})
            stack.callback(context.close)
            page = context.new_page()
            page.on("pageerror", complaints.append)
            page.on("console", lambda line: "Policy" in line.text and complaints.append(line.text))
            page.goto(url)
            return page

        yield open_page
    assert not complaints


def paste(page, note):
    form = page.get_by_role("form", name="From a pasted conversation")
    form.get_by_label("Question").fill(REFUND["user_prompt"])
    form.get_by_label("Bad reply").fill(REFUND["llm_output"])
    form.get_by_label("What should it have said?").fill(note)
    form.get_by_label("Failure mode").select_option("wrong_reasoning")
    form.get_by_role("button", name="Generate test").press("Enter")


def test_from_a_pasted_reply_to_files(visit):
    page = visit()
    paste(page, note="")
    expect(page.get_by_role("heading", name="What to add")).to_be_visible()
    page.get_by_label("What should it have said?").fill(REFUND["ideal_behavior"])
    page.get_by_role("button", name="Regenerate").click()
    expect(page.locator("mark")).to_contain_text("65")

    for reply, verdict in [("Not $65: you get $68.", "passes"), ("You get $66.", "fails")]:
        page.get_by_label("Try another reply").fill(reply)
        expect(page.locator("output")).to_contain_text(f"The test {verdict}.")

    page.reload()
    with page.expect_download() as download:
        page.get_by_role("link", name="Download").click()
    archive = ZipFile(download.value.path())
    for file in page.locator(".file").all():
        if file.get_attribute("open") is None:
            file.locator("summary").click()
        file.get_by_role("button").click()
        expect(file.get_by_role("button")).to_have_text("Copied")
        copied = page.evaluate("navigator.clipboard.readText()")
        assert copied == archive.read(file.locator("summary").inner_text()).decode()
    assert page.locator(".file").count() == 2


def test_sign_in_then_tick_a_projects_failures(visit, phoenix_url, spans, unique_name):
    page = visit(P2P_API_TOKEN="sesame", PHOENIX_ENDPOINT=phoenix_url)
    page.get_by_label("Token").fill("sesame")
    page.keyboard.press("Enter")
    page.get_by_label("Project name").fill(unique_name)
    page.keyboard.press("Enter")
    generate = page.get_by_role("button", name="Generate the ticked tests")
    expect(generate).to_be_disabled()
    assert "ann@corp.com" not in page.content()
    for box in page.get_by_role("checkbox").all():
        box.press("Space")
    generate.click()

    expect(page.get_by_role("heading", level=1)).to_have_text("2 proven tests")
    assert set(page.get_by_role("heading", level=2).all_inner_texts()) == set(spans[:2])
    page.get_by_role("button", name="Sign out").click()
    expect(page.get_by_label("Token")).to_be_visible()


def test_the_page_shows_that_it_is_busy(visit):
    page = visit()
    # An answer without content leaves the browser on the page, as a slow one does.
    page.route("**/generate", lambda route: route.fulfill(status=204))
    page.locator(".tile").first.click()
    expect(page.get_by_role("status")).to_contain_text("proving")
    page.keyboard.press("Escape")
    expect(page.get_by_role("status")).to_be_empty()


def test_a_dark_phone_needs_no_sideways_scrolling(visit):
    page = visit({"viewport": {"width": 360, "height": 740}, "color_scheme": "dark"})
    assert page.evaluate("document.documentElement.scrollWidth") == 360
    expect(page.locator("body")).to_have_css("background-color", "rgb(18, 17, 16)")
    paste(page, REFUND["ideal_behavior"])
    expect(page.locator("mark")).to_be_visible()
    assert page.evaluate("document.documentElement.scrollWidth") == 360
