"""Intervals, ranks and the gate, as functions of records."""
