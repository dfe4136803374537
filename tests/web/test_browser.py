from contextlib import ExitStack
from zipfile import ZipFile

import pytest
from playwright.sync_api import expect

from phoenix2pytest.phoenix.client import PhoenixClient
from phoenix2pytest.phoenix.connection import Connection
from tests.read.test_server import store
from tests.read.traces import answered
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


def sign_in(page):
    page.get_by_label("Token").fill("sesame")
    page.keyboard.press("Enter")


def width_of(page):
    """An element can be found, and measured, before the style sheet has come."""
    page.wait_for_load_state()
    return page.evaluate("document.documentElement.scrollWidth")


def test_from_a_pasted_reply_to_files(visit):
    page = visit()
    paste(page, note="")
    expect(page.get_by_role("heading", name="What to add")).to_be_visible()
    page.get_by_label("What should it have said?").fill(REFUND["ideal_behavior"])
    page.get_by_role("button", name="Regenerate").click()
    expect(page.locator("pre").first).to_contain_text("answer_is(reply, 68")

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
    page.goto(f"{page.url}project?project={unique_name}")
    sign_in(page)
    generate = page.get_by_role("button", name="Generate the ticked tests")
    expect(generate).to_be_disabled()
    assert "ann@corp.com" not in page.content()
    page.wait_for_load_state()
    for key in ("j", "x", "j", "Space", "Enter"):
        page.keyboard.press(key)

    expect(page.get_by_role("heading", level=1)).to_have_text("2 tests")
    assert set(page.get_by_role("heading", level=2).all_inner_texts()) == set(spans[:2])
    page.get_by_role("button", name="Sign out").click()
    expect(page.get_by_label("Token")).to_be_visible()


def test_the_page_shows_that_it_is_busy(visit):
    page = visit()
    # An answer without content leaves the browser on the page, as a slow one does.
    page.route("**/generate", lambda route: route.fulfill(status=204))
    page.locator(".tile").first.click()
    expect(page.get_by_role("status")).to_contain_text("checking")
    page.keyboard.press("Escape")
    expect(page.get_by_role("status")).to_be_empty()


def test_a_dark_phone_needs_no_sideways_scrolling(visit):
    phone = {"viewport": {"width": 360, "height": 740}, "color_scheme": "dark"}
    page = visit(phone, P2P_API_TOKEN="sesame")
    sign_in(page)
    expect(page.get_by_role("button", name="Sign out")).to_be_in_viewport(ratio=1)
    assert width_of(page) == 360
    expect(page.locator("body")).to_have_css("background-color", "rgb(18, 17, 16)")
    paste(page, REFUND["ideal_behavior"])
    expect(page.locator("pre").first).to_be_visible()
    assert width_of(page) == 360


def test_what_is_typed_in_one_row_outlives_work_on_another(visit):
    page = visit(P2P_API_TOKEN="sesame")
    sign_in(page)
    rows = [REFUND | {"user_prompt": question, "ideal_behavior": None} for question in ("A?", "B?")]
    expect(page.get_by_role("button", name="Sign out")).to_be_visible()
    preview = page.request.post(f"{page.url}generate", data=rows).json()["id"]
    page.goto(f"{page.url}previews/{preview}")
    first, second = page.get_by_role("article").all()
    first.get_by_label("What should it have said?").fill("Half a\nthought")
    second.get_by_label("Expectation 1", exact=True).select_option("the answer is")
    second.get_by_label("Text of expectation 1").fill("68")

    page.context.clear_cookies()
    page.keyboard.press("Enter")
    sign_in(page)

    expect(second).to_contain_text("assert checks.answer_is(reply, 68)")
    page.wait_for_load_state()
    page.reload()
    expect(first.get_by_label("What should it have said?")).to_have_value("Half a\nthought")
    expect(first).to_contain_text("Not applied yet")
    expect(second).not_to_contain_text("Not applied yet")


def test_a_list_is_filtered_and_ticked_within_the_limit(visit, phoenix_url, unique_name):
    with PhoenixClient(Connection(phoenix_url)) as client:
        store(client, unique_name, [answered(f"Question {n}?", "No.").label() for n in range(52)])
    page = visit(PHOENIX_ENDPOINT=phoenix_url)
    page.goto(f"{page.url}project?project={unique_name}")
    ticked, generate = page.locator(".row :checked"), page.locator(".sticky button")
    page.get_by_label("Select all").click()
    expect(ticked).to_have_count(50)
    page.locator(".row input").nth(50).check()
    expect(generate).to_be_disabled()
    expect(page.locator(".sticky")).to_contain_text("Untick 1")

    page.keyboard.press("a")
    page.keyboard.press("/")
    page.keyboard.type("question 5")
    page.keyboard.press("Enter")
    page.keyboard.press("a")
    expect(ticked).to_have_count(3)
    expect(generate).to_be_enabled()
    page.get_by_label("State").select_option("tested")
    expect(page.locator(".row:visible")).to_have_count(0)


def test_a_paste_over_the_limit_stays_in_the_form(visit):
    page = visit()
    page.get_by_text("Add context").click()
    page.get_by_label("Retrieved document").evaluate("box => box.value = 'x'.repeat(1_100_000)")
    paste(page, "Keep this")
    expect(page.get_by_role("alert")).to_contain_text("over 1 MiB")
    expect(page.locator("#ideal_behavior")).to_have_value("Keep this")
