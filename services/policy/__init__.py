"""A rule set at work: deciding, adjusting, monitoring and exporting."""
