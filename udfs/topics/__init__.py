"""Topics of news, learnt from a tree of labels with one keyword per leaf (Jiang and others, 2020)."""
