"""Word drift, after Montariol, Allauzen and Kitamoto, "Variations in Word Usage for the Financial Domain"."""
