"""Users' files as tables and arrays of numbers and text. Nothing here knows of a model."""
