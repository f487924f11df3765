"""Reading and writing files: tables, graphs, images and results."""
