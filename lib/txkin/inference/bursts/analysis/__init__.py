"""The steps that one gene or ten thousand go through: fit, weigh the rivals, test and compare."""
