"""Goals that wait for work: their commands and their rounds."""
