"""Check an installation by driving its real window."""
