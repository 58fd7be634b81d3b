"""The generators: one module a family, each of which declares a `FAMILY`."""
