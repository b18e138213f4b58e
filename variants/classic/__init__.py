"""Breiman's forests and their classic relatives."""
