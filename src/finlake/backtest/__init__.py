"""`panel` and `evaluate`: from the rows of `features` to a tested signal, without a JVM."""
