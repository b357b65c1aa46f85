"""Watching a site: its own check starts a round, in which each page has a check of its own."""
