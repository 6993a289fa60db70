"""The formula language of derived columns, row filters and knock-outs. No text is ever run."""
