import re

from rulegrove.services.runtime.licences import third_party_licences


def test_moocore_has_its_notice_and_its_licence_text():
    (text,) = (licence.text for licence in third_party_licences() if licence.library == "moocore")
    assert "Wessel Dankers" in text  # From the library's own list of copyrights.
    assert "Version 2.1, February 1999" in text and "that you may replace" in text


def test_the_libraries_inside_qt_and_calamine_are_listed():
    texts = {licence.library.lower(): licence.text for licence in third_party_licences()}
    (in_qt,) = (text for name, text in texts.items() if "essentials: libraries inside" in name)
    (in_calamine,) = (text for name, text in texts.items() if "calamine: libraries inside" in name)
    assert all(name in in_qt for name in ("HarfBuzz", "PCRE2", "libpng", "ICU"))
    assert re.search(r"^quick-xml [\d.]+: MIT", in_calamine, re.MULTILINE)
