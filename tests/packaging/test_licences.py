from rulegrove.services.runtime.licences import third_party_licences


def test_moocore_has_its_notice_and_its_licence_text():
    (text,) = (licence.text for licence in third_party_licences() if licence.library == "moocore")
    assert "Wessel Dankers" in text  # From the library's own list of copyrights.
    assert "Version 2.1, February 1999" in text and "that you may replace" in text
