"""The Gymnasium faces of the game: one env, the native vector env, observations and rendering."""
