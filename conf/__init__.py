"""The bundled profiles and the list of non-GAAP measures."""
