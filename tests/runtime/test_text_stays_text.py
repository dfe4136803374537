import json
import unicodedata

from hypothesis import given, settings
from hypothesis import strategies as st

from phoenix2pytest.runtime.reporting.text import printable

HOSTILE = ["\x1b[2J", "\x1b]0;title\x07", "\r", "\x00", "\x9b", "]]>", "</failure>", "&", "\u202e"]
HOSTILE += ["\n::error::forged", "\ufffe", "{0}", "%s"]
texts = st.lists(st.sampled_from(HOSTILE) | st.text(max_size=8), max_size=6).map("".join)


def assert_harmless(text):
    assert not [c for c in text if unicodedata.category(c) in ("Cc", "Cs") and c not in "\n\t"]
    assert "\u202e" not in text


@given(texts | st.text(st.characters(categories=["Cs", "Cc"])))
def test_printable_text_has_no_control_characters(text):
    assert_harmless(printable(text))


def test_ordinary_text_is_unchanged():
    assert printable("Größe 日本語 👩‍👧\n\t<b>") == "Größe 日本語 👩‍👧\n\t<b>"


def test_any_text_stays_text_in_the_terminal_and_in_junit(project):
    samples = [*HOSTILE, "\ud800"]
    settings(max_examples=40)(given(texts)(lambda text: samples.append(text)))()
    for number, text in enumerate(samples):
        stored = f"<{text.encode(errors='replace').decode()}>"
        project.case(f"c{number}", llm_output=stored, ideal_behavior=stored)
    project.write("samples.json", json.dumps(samples))
    project.write(
        "suite/test_it.py",
        """
        import json, pathlib, pytest

        SAMPLES = json.loads(pathlib.Path("samples.json").read_text())

        @pytest.mark.parametrize("action", ["say", "raise"])
        @pytest.mark.parametrize(
            "n", [pytest.param(n, marks=pytest.mark.p2p(f"c{n}")) for n in range(len(SAMPLES))]
        )
        def test_it(ask_app, action, n):
            assert "say" not in ask_app(action + SAMPLES[n])
        """,
    )
    app = """
        def answer(question):
            if question.startswith("raise"):
                raise RuntimeError(question)
            return question
    """

    result = project.ask(app, "-vv", "--junitxml=junit.xml")

    result.assert_outcomes(failed=len(samples), errors=len(samples))
    assert_harmless(result.stdout.str())
    assert not [line for line in result.outlines if line.lstrip().startswith("::")]
    reports = [child for case in project.junit() for child in case]
    assert [report.tag for report in reports] == ["failure", "error"] * len(samples)
    for report in reports:
        assert_harmless(report.text + report.get("message"))
    assert "Recorded reply: <</failure>>" in reports[2 * HOSTILE.index("</failure>")].text
