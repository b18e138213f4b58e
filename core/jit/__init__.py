"""The language that kernels are written in: compilation, structs, lanes, random numbers and sorting."""
