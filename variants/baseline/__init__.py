"""Other libraries' estimators, for comparison."""
