"""Trees and forests. Nothing here knows a paper."""
