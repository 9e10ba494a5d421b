"""The local page: a server that only reads a run's folder, and the files in `static/` that the browser runs."""
