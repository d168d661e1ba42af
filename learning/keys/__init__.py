"""The keys of a best-match memory: the patterns themselves, trained ones, or imported ones."""
