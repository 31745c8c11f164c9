"""The side-by-side page, and the same lesson as Markdown."""
