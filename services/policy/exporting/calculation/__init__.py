"""A policy as named steps, which SQL, SAS and PMML each spell in their own way."""
