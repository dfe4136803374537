"""Where a suite's files are: on disk, or held in memory for a dry run and the web page."""

import os
import shutil
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from filelock import FileLock, Timeout

from phoenix2pytest.errors import P2PError
from phoenix2pytest.write.diff import unified_diff

LOCK = ".phoenix2pytest.lock"


class Folder:
    """Names are POSIX paths below the root."""

    def __init__(self, root: Path) -> None:
        self.root = root

    def names(self) -> Iterator[str]:
        for parent, folders, files in os.walk(self.root):
            folders[:] = sorted(name for name in folders if _may_hold_tests(Path(parent, name)))
            prefix = "".join(f"{part}/" for part in Path(parent).relative_to(self.root).parts)
            yield from (prefix + name for name in sorted(files) if not name.startswith("."))

    def read(self, name: str) -> bytes | None:
        with _explained("read", self.root / name), suppress(FileNotFoundError):
            return (self.root / name).read_bytes()
        return None

    def write(self, name: str, data: bytes | None) -> None:
        """Replace the file in one step, or remove it if `data` is None."""
        path = self.root / name
        with _explained("write", path):
            if data is None:
                path.unlink(missing_ok=True)
            else:
                _replace(path.resolve() if path.is_symlink() else path, data)

    @contextmanager
    def locked(self, on_wait: Callable[[], None]) -> Iterator[None]:
        """Let one run at a time work here. A run that writes nothing leaves nothing."""
        lock = FileLock(self.root / LOCK)
        existed = self.root.exists()
        with _explained("write to", self.root):
            self.root.mkdir(parents=True, exist_ok=True)
            try:
                lock.acquire(timeout=0)
            except Timeout:
                on_wait()
                lock.acquire()
        try:
            yield
        finally:
            # Removed while still held: filelock makes a waiter on the removed file start over.
            with suppress(OSError):
                (self.root / LOCK).unlink()
                if not existed:
                    self.root.rmdir()
            lock.release()


class DryRunFolder(Folder):
    """Keeps what is written in memory."""

    def __init__(self, root: Path) -> None:
        super().__init__(root)
        self.written: dict[str, bytes | None] = {}

    def names(self) -> Iterator[str]:
        names = dict.fromkeys([*super().names(), *self.written])
        return (name for name in names if self.written.get(name, b"") is not None)

    def read(self, name: str) -> bytes | None:
        return self.written[name] if name in self.written else super().read(name)

    def write(self, name: str, data: bytes | None) -> None:
        self.written[name] = data

    @contextmanager
    def locked(self, on_wait: Callable[[], None]) -> Iterator[None]:
        yield

    def diff(self) -> str:
        """A unified diff, modules first."""
        lines: list[str] = []
        for name in sorted(self.written, key=lambda name: (not name.endswith(".py"), name)):
            path = (self.root / name).as_posix()
            lines += unified_diff(path, super().read(name), self.written[name])
        return "\n".join(lines)


class Memory(DryRunFolder):
    """Starts empty and never touches the disk."""

    def __init__(self) -> None:
        super().__init__(Path("generated_tests"))

    def names(self) -> Iterator[str]:
        return (name for name, data in self.written.items() if data is not None)

    def read(self, name: str) -> bytes | None:
        return self.written.get(name)


def _may_hold_tests(folder: Path) -> bool:
    return not (folder.name.startswith(".") or (folder / "pyvenv.cfg").exists())


def _replace(path: Path, data: bytes) -> None:
    # The name is fixed, so the run that finishes a killed one also uses up what it left.
    temporary = path.with_name(f".{path.name.lstrip('.')}.tmp")
    path.parent.mkdir(parents=True, exist_ok=True)
    try:
        with temporary.open("wb") as file:
            file.write(data)
            if path.exists():
                shutil.copymode(path, temporary)
                file.flush()
                os.fsync(file.fileno())  # or a power cut could empty a file that the user edited
        temporary.replace(path)
    except BaseException:
        temporary.unlink(missing_ok=True)
        raise


@contextmanager
def _explained(verb: str, path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise P2PError(
            f"Cannot {verb} {path}: {error.strerror or error}. Put that right and run again."
        ) from error
