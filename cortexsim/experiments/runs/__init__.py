"""One run: its model file, its events and its folder."""
