"""Finding the best split of one node. `forestlab.core.rules` is its public face."""
