"""Finding the pages of a site."""
