"""The Universal Chess Interface, by which GUIs and match runners talk to an engine."""
