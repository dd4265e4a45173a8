"""The measures that the setting `measures` declares, and the words of risk and sentiment in a whole text."""
