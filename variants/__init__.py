"""One module per published method, and the registry that names them."""

from forestlab.variants import baseline
from forestlab.variants.registry import describe, make, names, register

__all__ = ["baseline", "describe", "make", "names", "register"]
