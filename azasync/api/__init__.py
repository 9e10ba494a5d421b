"""The public functions. Each can be called both outside an event loop and inside one, as in a notebook.

Each raises `AzasyncError` for an argument of the wrong type or value, a faulty game, and a lack of memory.
"""
