"""Mark labelled spans in Phoenix with the tests that now guard them."""

from collections.abc import Mapping
from typing import TYPE_CHECKING

from phoenix2pytest.errors import PhoenixError

if TYPE_CHECKING:  # the readers need only the name, and httpx is slow to import
    from phoenix2pytest.phoenix.client import PhoenixClient

TEST_ANNOTATION = "regression_test"

BATCH = 200


def annotate_spans(client: "PhoenixClient", tests: Mapping[str, str]) -> list[str]:
    """Annotate each span id with its test id, and return the spans that the server does not have.

    Doing it again replaces the annotation.
    """
    rows = [
        {
            "span_id": span_id,
            "name": TEST_ANNOTATION,
            "annotator_kind": "CODE",
            "identifier": "phoenix2pytest",
            "result": {"label": test.rpartition("::")[2], "explanation": test},
        }
        for span_id, test in tests.items()
    ]
    batches = [rows[start : start + BATCH] for start in range(0, len(rows), BATCH)]
    unknown = []
    for batch in batches:
        try:
            client.post("/v1/span_annotations", {"data": batch}, {"sync": "true"})
        except PhoenixError as error:
            if error.status != 404:
                raise
            if half := len(batch) // 2:  # one unknown span fails its whole batch
                batches += [batch[:half], batch[half:]]
            else:
                unknown.append(str(batch[0]["span_id"]))
    return unknown
