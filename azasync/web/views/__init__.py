"""The server's half of each view. A handler takes the browser's request, and yields one answer or several."""
