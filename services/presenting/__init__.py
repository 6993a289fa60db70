"""Each result's tables and sentences, defined once; the report and the policy's workbook."""
