import json

import pytest

from phoenix2pytest.read.files.reader import read_files


@pytest.fixture
def read(tmp_path):
    def read(content, name="input", **options):
        if not isinstance(content, str | bytes):
            content = json.dumps(content, indent=2)
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return read_files([tmp_path / name], **options)

    return read
