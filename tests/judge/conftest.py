from tests.llm.fixtures import provider, server, vertex_project  # noqa: F401
