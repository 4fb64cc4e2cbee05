"""The files whose repeats and names `inline` and `suggest` draw on."""

import os
from collections.abc import Iterable, Mapping

from . import _library as c
from ._library import library
from ._options import Text
from ._session import Session
from ._settings import as_bytes, as_list

Source = str | os.PathLike[str] | Mapping[str, Text]


class Project:
    """`completer.project`. It holds nothing until it is given a folder or files."""

    def __init__(self, session: Session, source: Source | None, exclude: Iterable[str]) -> None:
        self._session, self._exclude = session, "\n".join(as_list(exclude)).encode()
        self._folder = None if source is None or isinstance(source, Mapping) else source
        if self._exclude and self._folder is None:
            raise ValueError("exclude needs a project that is a folder")
        if isinstance(source, Mapping):
            for name, text in source.items():
                self.set_file(name, text)
        self.refresh()

    def refresh(self) -> None:
        """Catches up with what has changed in the folder."""
        if self._folder is None:
            return
        if not c.IS_FULL:
            raise ImportError(
                "reading a folder needs midword's full package, which has libgit2's rules; "
                "install that, or give the project as a dict of names and texts"
            )
        with self._session.turn():
            folder = os.fsencode(self._folder)
            c.call(library.mw_project_read_folder, self._session.project(), folder, self._exclude)

    def set_file(self, name: str, text: Text) -> None:
        """Adds or replaces a file. One of secrets, or a binary or generated one, is refused."""
        data = as_bytes(text)
        with self._session.turn():
            handle = self._session.project()
            c.call(library.mw_project_set_file, handle, os.fsencode(name), data, len(data))

    def remove_file(self, name: str) -> None:
        with self._session.turn():
            library.mw_project_remove_file(self._session.project(), os.fsencode(name))
