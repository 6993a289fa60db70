"""A file's bytes as blocks of text."""

import codecs
import io
from collections.abc import Iterator
from itertools import chain, islice, pairwise

import chardet

from rulegrove.models.errors import InputError
from rulegrove.models.messages import Message
from rulegrove.services.data.reading.files.unpacking import Content
from rulegrove.services.data.reading.wording import cure, excerpt

_UNICODE = ("utf-8", "utf-8-sig", "utf-16", "utf-32")
_USUAL_OTHERS = ("cp1252", "gb18030")
_WORD_BREAKS = bytes.maketrans(b',;"', b"   ")


class Text:
    """The encoding stays open for as long as the file is plain ASCII."""

    def __init__(self, content: Content, encoding: str | None, saved: str | None) -> None:
        self._content = content
        self._possible = _UNICODE + ((saved,) if saved and saved not in _UNICODE else _USUAL_OTHERS)
        self.encoding = encoding and known_encoding(encoding)
        self.note = ""

    def blocks(self) -> Iterator[str]:
        """With every kind of line end as a newline, and one after the last line."""
        decoder = None
        line_ends = io.IncrementalNewlineDecoder(None, translate=True)
        try:
            for block, following in pairwise(chain(self._content.blocks(), [b""])):
                if not self.encoding and not block.isascii():
                    self._detect(_sample(block + b"".join(following.splitlines()[:1])))
                if self.encoding and not decoder:
                    decoder = codecs.getincrementaldecoder(self.encoding)()
                text = decoder.decode(block, not following) if decoder else block.decode("ascii")
                text = line_ends.decode(text.replace("\ufeff", ""), not following)
                yield text if following or text.endswith("\n") else text + "\n"
        except UnicodeError as error:
            raise self._not_text() from error

    def _detect(self, sample: bytes) -> None:
        found = chardet.detect(sample, include_encodings=self._possible, no_match_encoding=None)
        if not found["encoding"]:
            raise self._not_text()
        self.encoding = known_encoding(found["encoding"])
        if not self.encoding.startswith("utf"):
            example = excerpt(sample.decode(self.encoding), 30)
            self.note = Message.ENCODING_GUESSED(
                encoding=self.encoding, example=example, cure=cure("encoding")
            )

    def _not_text(self) -> InputError:
        return InputError(
            f"{self._content.name} is not text in the encoding {self.encoding or 'of most files'}. "
            f"Save it as CSV in UTF-8. {cure('encoding')}"
        )


def _sample(block: bytes) -> bytes:
    """What tells encodings apart: a byte-order mark, or the few words beyond ASCII."""
    if block.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        return block[:4096]
    words = dict.fromkeys(
        word for word in block.translate(_WORD_BREAKS).split() if not word.isascii()
    )
    return b"".join(word + b" " for word in islice(words, 2000))


def known_encoding(name: str) -> str:
    try:
        "a".encode(name)
    except (LookupError, ValueError) as error:
        raise InputError(
            f"{excerpt(name)} is no encoding. Usual ones are utf-8, utf-16, cp1252 and gbk."
        ) from error
    return codecs.lookup(name).name
