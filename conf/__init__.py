"""The bundled profiles and the lists of non-GAAP measures."""
