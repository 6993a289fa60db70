"""A file's bytes as blocks of text."""

import codecs
import io
import re
from collections.abc import Iterator
from itertools import chain, pairwise

import chardet

from rulegrove.models.errors import InputError
from rulegrove.models.messages import Message
from rulegrove.services.data.reading.files.unpacking import Content
from rulegrove.services.data.reading.wording import cure, excerpt

UNICODE = ("utf-8", "utf-8-sig", "utf-16", "utf-32")


class Text:
    """In the user's encoding, or in chardet's for the first block that is not plain ASCII."""

    def __init__(self, content: Content, encoding: str | None, saved: str | None) -> None:
        self._content = content
        # Left to choose among all, chardet takes Peña for Polish and a GBK header for Big5.
        self._others = ("cp1252", "gb18030") if saved in (None, *UNICODE) else (saved,)
        self.encoding = encoding and known_encoding(encoding)
        self.note = ""

    def blocks(self) -> Iterator[str]:
        """With every kind of line end as a newline, and one after the last line."""
        decoder = None
        line_ends = io.IncrementalNewlineDecoder(None, translate=True)
        try:
            for block, following in pairwise(chain(self._content.blocks(), [b""])):
                if not self.encoding and not block.isascii():
                    self._detect(block + following)
                if self.encoding and not decoder:
                    decoder = codecs.getincrementaldecoder(self.encoding)()
                text = decoder.decode(block, not following) if decoder else block.decode("ascii")
                text = line_ends.decode(text.replace("\ufeff", ""), not following)
                yield text if following or text.endswith("\n") else text + "\n"
        except UnicodeError as error:
            raise self._not_text() from error

    def _detect(self, data: bytes) -> None:
        possible = (*UNICODE, *self._others)
        found = chardet.detect(data, max_bytes=len(data), include_encodings=possible)["encoding"]
        if not found:
            raise self._not_text()
        self.encoding = known_encoding(found)
        if self.encoding not in UNICODE:
            word = re.search(r"\w{0,20}[^\x00-\x7f]\w*", data.decode(self.encoding, "ignore"))
            self.note = Message.ENCODING_GUESSED(
                encoding=self.encoding,
                example=excerpt(word[0] if word else "", 30),
                cure=cure("encoding"),
            )

    def _not_text(self) -> InputError:
        return InputError(
            f"{self._content.name} is not text in the encoding {self.encoding or 'of most files'}. "
            f"Save it as CSV in UTF-8. {cure('encoding')}"
        )


def known_encoding(name: str) -> str:
    try:
        "a".encode(name)
    except (LookupError, ValueError) as error:
        raise InputError(
            f"{excerpt(name)} is no encoding. Usual ones are utf-8, utf-16, cp1252 and gbk."
        ) from error
    return codecs.lookup(name).name
