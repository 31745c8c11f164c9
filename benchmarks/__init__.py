"""instep against its peers. `make bench` runs everything and rewrites the docs' figures."""
