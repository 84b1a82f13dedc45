"""Pages that work offline: a report for each run, and an index for a batch."""
