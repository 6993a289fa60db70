"""Tables as CSV and as workbooks, in which users' text stays text."""
