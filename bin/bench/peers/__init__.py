"""The tools of `against_peers.py`. Each module has `NETS`, and `speed(net, searches_at_once)`."""
