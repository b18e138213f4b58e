"""Sweeps, stored results and reports."""
