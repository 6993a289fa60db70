"""The policy as a workbook."""
