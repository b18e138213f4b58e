"""Forests with a proof of consistency."""
