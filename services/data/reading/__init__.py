"""Opening the files that banks have, as typed tables."""
