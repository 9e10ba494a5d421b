"""What a net is told about a chess position: planes for a dense net, and features for the sparse one."""
