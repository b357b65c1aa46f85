"""A report as a file, made with the templates and the redline of the pages."""
