"""Searches and gradient steps that can be stopped and looked into, for the page to show."""
