"""The short answer of each result: what was measured and found, one table, and what would help."""
