"""The game for many episodes at once, on the compiled kernels. `engine.Batch` is the way in."""
