"""Growing trees from a variant's parts."""
