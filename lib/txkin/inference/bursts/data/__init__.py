"""What was counted, arranged for fitting: from the rows of an experiment to weights on a table."""
