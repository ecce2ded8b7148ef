"""Private utilities: safe file writing, templates, progress bars and bundled resources."""
