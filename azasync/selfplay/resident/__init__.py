"""Self-play that lives on a device: thousands of games, with their rules, trees and net. Start at `games`."""
