"""Keep "could not tell" apart from regressions in JUnit XML."""

from pathlib import Path

COULD_NOT_TELL = "Could not tell: "


def mark_errors(path: Path) -> None:
    """pytest writes <failure> for anything that a test's body raises, and has no hook for it."""
    from xml.etree import ElementTree

    tree = ElementTree.parse(path)
    for suite in tree.iter("testsuite"):
        for failure in suite.findall("testcase/failure"):
            if failure.get("message", "").startswith(COULD_NOT_TELL):
                failure.tag = "error"
                suite.set("failures", str(int(suite.attrib["failures"]) - 1))
                suite.set("errors", str(int(suite.attrib["errors"]) + 1))
    tree.write(path, encoding="utf-8", xml_declaration=True)
